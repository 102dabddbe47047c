// coll_basic: every collective, on any communicator, by messages.
#include <weft/coll.h>
#include <weft/services/communicators.h>

#include <array>
#include <memory>
#include <optional>
#include <weft/plugin.hpp>

#include "compose.hpp"
#include "nodes.hpp"
#include "plan.hpp"
#include "tuning.hpp"

namespace weft::basic {
namespace {

constexpr std::uint64_t every_kind = WEFT_COLL_BIT(WEFT_COLL_NEIGHBORS + 1) - 1;

/// The kinds in which data goes straight to where it belongs, and only its two ends know its size.
constexpr std::uint64_t pairwise_kinds =
    WEFT_COLL_BIT(WEFT_COLL_GATHERV) | WEFT_COLL_BIT(WEFT_COLL_SCATTERV) |
    WEFT_COLL_BIT(WEFT_COLL_ALLTOALLV) | WEFT_COLL_BIT(WEFT_COLL_NEIGHBORS);

constinit int first_tag = 0;

enum class Form { blocking, nonblocking, persistent };

/// Set once, by `open`.
constinit Tuning defaults{};

class Module : public weft_coll_module {
 public:
  explicit Module(weft_communicator* communicator)
      : weft_coll_module{every_kind, every_kind},
        communicator_(communicator),
        rank_(host->communicators->rank(communicator)),
        size_(host->communicators->ranks(communicator)),
        remote_size_(host->communicators->remote_ranks(communicator)) {
    if (remote_size_ == 0 && size_ > 2) {
      if (const Placement placement(communicator); placement.has_two_levels()) {
        placement_ = placement;
      }
    }
  }

  void set_hints(weft_hints* hints) {
    hinted_ = std::make_unique<Tuning>(tuning_->with(hints));
    tuning_ = hinted_.get();
  }

  /// Calls are made in the same order everywhere, so a call's number tells its messages from those
  /// of others under way. Each form is numbered apart: a persistent call keeps its tag for good,
  /// and programs do start a nonblocking call before a blocking one on only some ranks. An
  /// intercommunicator also sends on its local side, where the core makes calls of its own.
  int next_tag(Form form) const {
    constexpr int quarter = WEFT_OWN_TAGS / 4;
    const auto index = static_cast<int>(form);
    const unsigned share = form == Form::persistent ? 2 * quarter : quarter;
    const auto number = static_cast<int>(2 * calls_[index] % share);
    return first_tag + index * quarter + number + (remote_size_ != 0 ? 1 : 0);
  }

  /// A call that fails here has no number, so it can be made again.
  void compose(Schedule& schedule, const weft_coll_call& call, Form form) {
    if (call.failed != 0) [[unlikely]] {
      schedule.spoil();
    }
    write_steps(schedule, call);
    ++calls_[static_cast<int>(form)];
  }

  PersistentPlans persistent_plans;

 private:
  void write_steps(Schedule& schedule, const weft_coll_call& call) const {
    if ((WEFT_COLL_BIT(call.kind) & pairwise_kinds) != 0) {
      schedule.allow_short_messages();
    }
    if (remote_size_ != 0) {
      weft_communicator* local = nullptr;
      check(host->communicators->local_side(communicator_, &local));
      compose_between({schedule, *tuning_, local, size_, rank_},
                      {schedule, *tuning_, communicator_, remote_size_, rank_}, call);
      return;
    }
    const Team all{schedule, *tuning_, communicator_, size_, rank_};
    if (!placement_ || !tuning_->two_levels || !compose_by_node(all, *placement_, call)) {
      compose_within(all, call);
    }
  }

  weft_communicator* communicator_;
  int rank_;
  int size_;
  int remote_size_;
  std::array<std::uint32_t, 3> calls_{};  ///< Of each form.
  /// Empty unless there are two levels.
  std::optional<Placement> placement_;
  /// The defaults, or else `hinted_`.
  const Tuning* tuning_ = &defaults;
  std::unique_ptr<Tuning> hinted_;
};

constexpr weft_coll table{
    .size = sizeof(weft_coll),
    .attach =
        [](weft_communicator* communicator, weft_coll_module** module) {
          return guarded([&] { *module = new Module(communicator); });
        },
    .detach = [](weft_coll_module* module) { delete static_cast<Module*>(module); },
    .run =
        [](weft_coll_module* base, const weft_coll_call* call) {
          return guarded([&] {
            Module& module = *static_cast<Module*>(base);
            Schedule schedule(module.next_tag(Form::blocking), call->operation);
            module.compose(schedule, *call, Form::blocking);
            return schedule.run();
          });
        },
    .plan =
        [](weft_coll_module* base, const weft_coll_call* call, int persistent,
           weft_coll_plan** made) {
          return guarded([&] {
            Module& module = *static_cast<Module*>(base);
            const Form form = persistent != 0 ? Form::persistent : Form::nonblocking;
            auto plan =
                std::make_unique<Plan>(module.next_tag(form), call->operation,
                                       persistent != 0 ? &module.persistent_plans : nullptr);
            module.compose(*plan, *call, form);
            *made = plan.release();
          });
        },
    .start =
        [](weft_coll_plan* plan, weft_completion* completion) {
          return or_fatal([&] { return static_cast<Plan*>(plan)->start(completion); });
        },
    .discard = [](weft_coll_plan* plan) { delete static_cast<Plan*>(plan); },
    .set_hints =
        [](weft_coll_module* module, weft_hints* hints) {
          return guarded([&] { static_cast<Module*>(module)->set_hints(hints); });
        }};

weft_status open(const weft_host* given) {
  return with_host(given, [] { defaults = Tuning::from_parameters(); });
}

const weft_component descriptor{.size = sizeof(weft_component),
                                .base_version = WEFT_BASE_VERSION,
                                .framework_version = WEFT_COLL_VERSION,
                                .version = {1, 0, 0},
                                .framework = "coll",
                                .name = "basic",
                                .summary = "Every collective, on any communicator, by messages",
                                .priority = 10,
                                .parameters = parameters.data(),
                                .parameter_count = parameters.size(),
                                .table = &table,
                                .open = open,
                                .borrowed_aliases = "tuned,libnbc,inter,self",
                                .first_tag = &first_tag};

}  // namespace
}  // namespace weft::basic

const weft_component* weft_describe_component() {
  return &weft::basic::descriptor;
}
