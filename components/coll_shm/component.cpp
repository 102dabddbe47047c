// coll_shm: the collectives on one node, through shared memory.
#include <weft/services/parameters.h>

#include <weft/coll/locality.hpp>

#include "climb.hpp"
#include "collectives.hpp"
#include "deliveries.hpp"
#include "tuning.hpp"
#include "workspace.hpp"

namespace weft::shm {
namespace {

/// In the order of the kinds.
constexpr std::array blocking_calls{barrier, broadcast, gather,         gather,   scatter,
                                    scatter, allgather, allgatherv,     alltoall, alltoallv,
                                    reduce,  reduce,    reduce_scatter, scan,     scan};
static_assert(blocking_calls.size() == WEFT_COLL_NEIGHBORS);

constexpr std::uint64_t blocking_kinds = WEFT_COLL_BIT(blocking_calls.size()) - 1;
/// A request that only moves data is left to messages, which a receiver can fetch by itself.
constexpr std::uint64_t planned_kinds =
    WEFT_COLL_BIT(WEFT_COLL_BARRIER) | WEFT_COLL_BIT(WEFT_COLL_REDUCE) |
    WEFT_COLL_BIT(WEFT_COLL_ALLREDUCE) | WEFT_COLL_BIT(WEFT_COLL_REDUCE_SCATTER);

constinit struct {
  /// Attempts to give a communicator shared memory.
  std::uint64_t succeeded = 0;
  std::uint64_t failed = 0;
  std::uint64_t plans = 0;
} totals;

/// New memory costs as much as many calls by messages, and most communicators make only a few. So
/// a module declines its first calls, and owns nothing until then. Only a blocking call can get it
/// a workspace, since all ranks must learn whether that worked.
class Module : public weft_coll_module {
 public:
  explicit Module(weft_communicator* communicator)
      : weft_coll_module{blocking_kinds, planned_kinds}, communicator_(communicator) {}

  weft_status run(const weft_coll_call& call) {
    CommonMemory::count_call();
    if (!workspace_ && !warm_up()) [[unlikely]] {
      return WEFT_DECLINED;
    }
    return blocking_calls[call.kind](workspace_->blocking(), call);
  }

  weft_status plan(const weft_coll_call& call, bool persistent, weft_coll_plan*& made) {
    ++plans_;
    made = workspace_ ? workspace_->plan(call, persistent).release() : nullptr;
    totals.plans += made != nullptr ? 1 : 0;
    return made != nullptr ? WEFT_OK : WEFT_DECLINED;
  }

 private:
  /// Counts a call, and returns whether there is now a workspace. Attempts that fail grow rarer.
  /// The collectives of an attempt come back here, and are declined.
  [[gnu::noinline]] bool warm_up() {
    if (calls_++ == next_attempt_) {
      constexpr Count least_pause = 16;
      next_attempt_ = 2 * calls_ + least_pause;
      workspace_ = Workspace::open(communicator_, plans_);
      ++(workspace_ ? totals.succeeded : totals.failed);
    }
    return workspace_ != nullptr;
  }

  weft_communicator* communicator_;
  std::unique_ptr<Workspace> workspace_;
  Count calls_ = 0;
  Count next_attempt_ = tuning.warm_up;
  std::uint64_t plans_ = 0;
};

/// Null if the component can serve the communicator.
const char* objection_to(const weft_communicator* communicator) {
  const int ranks = host->communicators->ranks(communicator);
  if (host->communicators->remote_ranks(communicator) != 0) {
    return "it is an intercommunicator";
  }
  if (ranks == 1) {
    return "it has only one rank";
  }
  if (ranks > Signature::most_ranks) {
    return "it has more than 4096 ranks";
  }
  return on_one_node(communicator) ? nullptr : "its ranks are on several nodes";
}

weft_status attach(weft_communicator* communicator, weft_coll_module** module) {
  return guarded([&]() -> weft_status {
    if (const char* objection = objection_to(communicator)) {
      return host->report->fail(WEFT_DECLINED, objection);
    }
    *module = new Module(communicator);
    return WEFT_OK;
  });
}

constexpr weft_coll table{
    .size = sizeof(weft_coll),
    .attach = attach,
    .detach = [](weft_coll_module* module) { delete static_cast<Module*>(module); },
    .run =
        [](weft_coll_module* module, const weft_coll_call* call) {
          return guarded([&] { return static_cast<Module*>(module)->run(*call); });
        },
    .plan =
        [](weft_coll_module* module, const weft_coll_call* call, int persistent,
           weft_coll_plan** made) {
          return guarded(
              [&] { return static_cast<Module*>(module)->plan(*call, persistent != 0, *made); });
        },
    .start =
        [](weft_coll_plan* base, weft_completion* completion) {
          Plan& plan = *static_cast<Plan*>(base);
          return plan.queue->start(plan, completion);
        },
    .discard = [](weft_coll_plan* plan) { delete static_cast<Plan*>(plan); }};

constexpr std::array parameters{
    weft_parameter{
        "warm_up", WEFT_PARAMETER_INTEGER, 5, "16",
        "The blocking calls that a communicator makes by messages before it gets shared memory"},
    weft_parameter{"max_communicators", WEFT_PARAMETER_INTEGER, 5, "256",
                   "The communicators of a process that may have shared memory at once"},
    weft_parameter{"piece_size", WEFT_PARAMETER_INTEGER, 5, "64k",
                   "The bytes that a rank passes at a time; a communicator keeps four such pieces "
                   "for each rank",
                   4096, 1 << 26},
    weft_parameter{"slice_threshold", WEFT_PARAMETER_INTEGER, 5, "8k",
                   "A reduction is shared out in slices when its bytes, times the ranks beyond "
                   "two, exceed this"},
    weft_parameter{.name = "tree",
                   .type = WEFT_PARAMETER_CHOICE,
                   .level = 5,
                   .default_value = "auto",
                   .help = "Whether short calls go by a tree of caches and NUMA domains; auto "
                           "means among many ranks that have a CPU each",
                   .choices = "auto,always,never"},
    weft_parameter{"tree_fan", WEFT_PARAMETER_INTEGER, 6, "8",
                   "The most ranks in one group of that tree", 2, Signature::most_ranks},
    weft_parameter{"tree_limit", WEFT_PARAMETER_INTEGER, 6, "128",
                   "A reduction of up to so many bytes for each rank goes by that tree", 0,
                   1 << 26},
    weft_parameter{
        "pair_limit", WEFT_PARAMETER_INTEGER, 5, "4m",
        "Bytes from which two ranks broadcast, gather, scatter and allgather by messages"},
    weft_parameter{"pair_reduce_limit", WEFT_PARAMETER_INTEGER, 5, "1024g",
                   "Bytes from which two ranks reduce by messages"},
    weft_parameter{"alltoall_limit", WEFT_PARAMETER_INTEGER, 5, "4m",
                   "Bytes per pair from which an alltoall goes by messages"},
    weft_parameter{.name = "stores",
                   .type = WEFT_PARAMETER_CHOICE,
                   .level = 6,
                   .default_value = "auto",
                   .help =
                       "How long data is written to shared memory: by the way that is seen to be "
                       "quicker, through the caches, or past them",
                   .choices = "auto,cached,streaming"}};

constexpr std::array counters{
    weft_counter{"communicators", WEFT_COUNTER_EVENTS,
                 "Communicators that have been given shared memory", &totals.succeeded},
    weft_counter{"failed_attempts", WEFT_COUNTER_EVENTS,
                 "Times that a communicator could not get shared memory, and kept to messages",
                 &totals.failed},
    weft_counter{"reuses", WEFT_COUNTER_EVENTS,
                 "Times that this process gave the memory of a freed communicator to a new one",
                 &CommonMemory::reuses},
    weft_counter{"streamed_copies", WEFT_COUNTER_EVENTS,
                 "Copies into shared memory that were made by streaming stores",
                 &Lane::streamed_copies},
    weft_counter{"tree_calls", WEFT_COUNTER_EVENTS, "Calls that have gone by a tree",
                 &Climb::calls},
    weft_counter{"requests", WEFT_COUNTER_EVENTS,
                 "Nonblocking and persistent calls that have been given shared memory",
                 &totals.plans}};

weft_status open(const weft_host* given) {
  return with_host(given, [] {
    const auto setting = host->parameters->integer;
    constexpr std::array<std::optional<Stores>, 3> ways{std::nullopt, Stores::cached,
                                                        Stores::streaming};
    tuning = {.warm_up = setting("coll_shm_warm_up"),
              .max_communicators = setting("coll_shm_max_communicators"),
              .piece_size = setting("coll_shm_piece_size") / page_size * page_size,
              .slice_threshold = setting("coll_shm_slice_threshold"),
              .tree = static_cast<TreeUse>(setting("coll_shm_tree")),
              .tree_fan = setting("coll_shm_tree_fan"),
              .tree_limit = setting("coll_shm_tree_limit"),
              .pair_limit = setting("coll_shm_pair_limit"),
              .pair_reduce_limit = setting("coll_shm_pair_reduce_limit"),
              .alltoall_limit = setting("coll_shm_alltoall_limit"),
              .stores = ways.at(setting("coll_shm_stores"))};
    Queue::watch_for_failures();
  });
}

constexpr weft_component descriptor{.size = sizeof(weft_component),
                                    .base_version = WEFT_BASE_VERSION,
                                    .framework_version = WEFT_COLL_VERSION,
                                    .version = {1, 0, 0},
                                    .framework = "coll",
                                    .name = "shm",
                                    .summary = "Collectives on one node, through shared memory",
                                    .priority = 50,
                                    .parameters = parameters.data(),
                                    .parameter_count = parameters.size(),
                                    .table = &table,
                                    .open = open,
                                    .borrowed_aliases = "sm,xhc",
                                    .counters = counters.data(),
                                    .counter_count = counters.size(),
                                    .first_tag = &first_tag};

}  // namespace
}  // namespace weft::shm

const weft_component* weft_describe_component() {
  return &weft::shm::descriptor;
}
