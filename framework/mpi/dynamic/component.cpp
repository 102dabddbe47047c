// Choosing the dpm component, and the services that it is given.
#include "mpi/dynamic/component.hpp"

#include <weft/plugin.hpp>

#include "mca/framework.hpp"
#include "mca/report.hpp"
#include "mpi/base/text.hpp"
#include "mpi/constructors/introduction.hpp"
#include "mpi/group/identifier.hpp"
#include "p2p/waiting/wait.hpp"
#include "runtime/launcher/job.hpp"
#include "runtime/launcher/launcher.hpp"
#include "runtime/launcher/spawning.hpp"
#include "runtime/peers/opening.hpp"
#include "runtime/progress/gate.hpp"
#include "runtime/progress/set_up.hpp"

namespace weft {
namespace {

constinit weft_dpm dpm_table{};

Meeting meeting_of(Communicator& communicator) {
  return {&communicator.group(), derive_id(communicator.context(), "dynamic"), {&communicator}};
}

/// The call of `join_groups` that this thread is in.
class Joining {
 public:
  explicit Joining(const Communicator& local) : local_(local) { current = this; }
  Joining(const Joining&) = delete;
  ~Joining() { current = outer_; }

  /// Why the groups can no longer meet.
  std::optional<Failure> obstacle() const {
    if (const Failure* revoked = local_.interruption(ContextUse::program)) {
      return *revoked;
    }
    if (const std::string* loss = fault_tolerant() ? local_.loss_of_member() : nullptr) {
      return Failure{MPI_ERR_PROC_ABORTED, *loss};
    }
    if (first_child && first_child->failure() != nullptr) {
      // mpirun answers a spawn once the job has started, and another launcher at once.
      if (!has_reached && launcher::is_foreign()) {
        return Failure{MPI_ERR_SPAWN, "the spawned job has ended before its MPI_Init was over"};
      }
      return Failure{MPI_ERR_PROC_ABORTED, *first_child->failure()};
    }
    return std::nullopt;
  }

  static inline constinit thread_local Joining* current = nullptr;
  /// Rank 0 of the job that it has spawned, which is to come to the bridge.
  Ref<Peer> first_child;
  /// Whether the other side has come.
  bool has_reached = false;

 private:
  const Communicator& local_;
  Joining* outer_ = current;
};

std::optional<Failure> current_obstacle() {
  return Joining::current != nullptr && troubled ? Joining::current->obstacle() : std::nullopt;
}

void wait_for_other_side(const weft_wait& condition) {
  bool came_true = false;
  auto over = [&] {
    came_true = condition.over(condition.context) != 0;
    return came_true || current_obstacle();
  };
  weft_wait either = condition_of(condition.what, over);
  either.open_ended = condition.open_ended;
  wait(either, Awaited{});
  if (!came_true) {
    Word{{}, current_obstacle()}.take();
  }
}

void spawn_children(std::span<const weft_program> programs, const char* parent_port) {
  Word{{}, current_obstacle()}.take();
  const std::uint64_t children = launcher::spawn(programs, parent_port);
  if (Joining::current != nullptr && fault_tolerant()) {
    Joining::current->first_child = Peer::find({children, 0});
  }
}

Word trade_over(weft_bridge& bridge, const Word& ours) {
  Parcel written = ours.written();
  weft_run theirs{};
  check(bridge.trade(&bridge, {written.data(), written.size()}, &theirs));
  return Word::read({static_cast<const std::byte*>(theirs.base), theirs.size});
}

void join_groups(Communicator& local, int root, weft_bridge* bridge, weft_communicator** result) {
  const auto close = [](weft_bridge* closed) { closed->close(closed); };
  std::unique_ptr<weft_bridge, decltype(close)> owned(bridge);
  Joining joining(local);
  const Introduction other = introduce_groups(meeting_of(local), root, [&]() -> Trade {
    check(bridge->reach(bridge));
    joining.has_reached = true;
    return [&](const Word& ours) { return trade_over(*bridge, ours); };
  });
  if (other.link != nullptr && owned) {
    bridge->linked(bridge, &other.remote_group->peer(0));
    other.link->on_end = [close, kept = owned.release()] { close(kept); };
  }
  const Ref<Communicator> made = make_intercommunicator(local, other.remote_group, other.id);
  // Dropped by `publish_joined`.
  made->retain();
  *result = made.get();
}

/// The launcher may take a while to answer, and other threads should not wait for it.
template <class Request>
weft_status ask_name_service(Request request) {
  return guarded([&] {
    const Outside outside;
    return request() ? WEFT_OK : WEFT_DECLINED;
  });
}

}  // namespace

const weft_dynamic_services dynamic_services{
    .size = sizeof(weft_dynamic_services),
    .join_groups =
        [](weft_communicator* local, int root, weft_bridge* bridge, weft_communicator** result) {
          return guarded([&] { join_groups(Communicator::of(local), root, bridge, result); });
        },
    .spawn =
        [](const weft_program* programs, std::size_t count, const char* parent_port) {
          return guarded([&] { spawn_children({programs, count}, parent_port); });
        },
    .spawns_remotely = []() -> int { return launcher::is_foreign() ? 1 : 0; },
    .publish =
        [](const char* service, const char* port) {
          return ask_name_service([&] { return launcher::publish(service, port); });
        },
    .lookup =
        [](const char* service, char* port) {
          return ask_name_service([&] {
            const std::optional<std::string> found = launcher::lookup(service);
            copy_text(found.value_or(""), port, WEFT_PORT_NAME_SIZE);
            return found.has_value();
          });
        },
    .unpublish =
        [](const char* service) {
          return ask_name_service([&] { return launcher::unpublish(service); });
        },
    .wait_for_other_side =
        [](const weft_wait* condition) {
          return guarded([&] { wait_for_other_side(*condition); });
        },
};

const weft_dpm& dpm_component() {
  if (dpm_table.size != 0) {
    return dpm_table;
  }
  for (Candidate& candidate : load_candidates("dpm")) {
    if (open_component(candidate)) {
      explain(fmt::format("dpm: using {} (priority {})", candidate.name, candidate.priority));
      return dpm_table = candidate.table<weft_dpm>();
    }
  }
  fail(MPI_ERR_UNSUPPORTED_OPERATION, "this call needs a component of the dpm framework: {}",
       refusals("dpm"));
}

void forget_dpm_component() {
  dpm_table = {};
}

std::vector<weft_dpm_hint> hints_of(const Info* info) {
  std::vector<weft_dpm_hint> hints;
  if (info != nullptr) {
    for (const auto& entry : info->entries()) {
      hints.push_back({entry->key.c_str(), entry->value.c_str()});
    }
  }
  hints.emplace_back();
  return hints;
}

Parcel check_at_root(Communicator& communicator, int root,
                     const std::function<Parcel()>& check_arguments) {
  communicator.require_intra();
  const Meeting local = meeting_of(communicator);
  try {
    return hear_from_leader(local, root, check_arguments);
  } catch (const Error& error) {
    fail_introduction(local, root, error);
  }
}

MPI_Comm publish_joined(weft_communicator* joined, const void* entry) {
  if (joined == nullptr) {
    fail_result(entry, "no intercommunicator");
  }
  const Ref<Communicator> made(&Communicator::of(joined));
  made->release();
  return publish(made);
}

}  // namespace weft
