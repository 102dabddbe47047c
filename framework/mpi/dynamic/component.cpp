// Choosing the dpm component, and the services that it is given.
#include "mpi/dynamic/component.hpp"

#include <weft/plugin.hpp>

#include "mca/framework.hpp"
#include "mca/report.hpp"
#include "mpi/base/text.hpp"
#include "mpi/constructors/introduction.hpp"
#include "mpi/group/identifier.hpp"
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

Word trade_over(weft_bridge& bridge, const Word& ours) {
  Parcel written = ours.written();
  weft_run theirs{};
  check(bridge.trade(&bridge, {written.data(), written.size()}, &theirs));
  return Word::read({static_cast<const std::byte*>(theirs.base), theirs.size});
}

void join_groups(Communicator& local, int root, weft_bridge* bridge, weft_communicator** result) {
  const auto close = [](weft_bridge* closed) { closed->close(closed); };
  std::unique_ptr<weft_bridge, decltype(close)> owned(bridge);
  const Introduction other = introduce_groups(meeting_of(local), root, [&]() -> Trade {
    check(bridge->reach(bridge));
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
          return guarded([&] { launcher::spawn({programs, count}, parent_port); });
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
  return hear_from_leader(meeting_of(communicator), root, check_arguments);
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
