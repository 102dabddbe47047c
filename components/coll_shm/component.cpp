// coll_shm: the commonest blocking collectives on one node, through shared memory.
#include <weft/services/parameters.h>

#include <weft/coll/locality.hpp>

#include "collectives.hpp"
#include "tuning.hpp"

namespace weft::shm {
namespace {

constexpr std::uint64_t served_kinds =
    WEFT_COLL_BIT(WEFT_COLL_BARRIER) | WEFT_COLL_BIT(WEFT_COLL_BROADCAST) |
    WEFT_COLL_BIT(WEFT_COLL_REDUCE) | WEFT_COLL_BIT(WEFT_COLL_ALLREDUCE) |
    WEFT_COLL_BIT(WEFT_COLL_ALLGATHER) | WEFT_COLL_BIT(WEFT_COLL_ALLTOALL);

/// To give a communicator shared memory.
constinit struct {
  std::uint64_t succeeded = 0;
  std::uint64_t failed = 0;
} attempts;

/// A workspace costs as much as many calls by messages, and most communicators make only a few. So
/// a module declines its first calls, and owns nothing until then.
class Module : public weft_coll_module {
 public:
  explicit Module(weft_communicator* communicator)
      : weft_coll_module{served_kinds, 0}, communicator_(communicator) {}

  weft_status run(const weft_coll_call& call) {
    if (!workspace_ && !warm_up()) [[unlikely]] {
      return WEFT_DECLINED;
    }
    if (call.kind == WEFT_COLL_BARRIER) {
      return barrier(*workspace_);
    }
    if (size_of(call.send.buffer) > Signature::most_bytes) [[unlikely]] {
      return WEFT_DECLINED;
    }
    switch (call.kind) {
      case WEFT_COLL_BROADCAST:
        return broadcast(*workspace_, call);
      case WEFT_COLL_ALLGATHER:
        return allgather(*workspace_, call);
      case WEFT_COLL_ALLTOALL:
        return alltoall(*workspace_, call);
      default:
        return call.operation->user_defined == 0 ? reduce(*workspace_, call) : WEFT_DECLINED;
    }
  }

 private:
  /// Counts a call, and returns whether there is now a workspace. Attempts that fail grow rarer.
  /// The collectives of an attempt come back here, and are declined.
  [[gnu::noinline]] bool warm_up() {
    if (calls_++ == next_attempt_) {
      constexpr Count least_pause = 16;
      next_attempt_ = 2 * calls_ + least_pause;
      workspace_ = Workspace::open(communicator_);
      ++(workspace_ ? attempts.succeeded : attempts.failed);
    }
    return workspace_ != nullptr;
  }

  weft_communicator* communicator_;
  std::unique_ptr<Workspace> workspace_;
  Count calls_ = 0;
  Count next_attempt_ = tuning.warm_up;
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

void detach(weft_coll_module* module) {
  delete static_cast<Module*>(module);
}

weft_status run(weft_coll_module* module, const weft_coll_call* call) {
  return guarded([&] { return static_cast<Module*>(module)->run(*call); });
}

constexpr weft_coll table{sizeof(weft_coll), attach, detach, run};

constexpr std::array parameters{
    weft_parameter{"warm_up", WEFT_PARAMETER_INTEGER, 5, "16",
                   "The calls that a communicator makes by messages before it gets shared memory"},
    weft_parameter{"max_communicators", WEFT_PARAMETER_INTEGER, 5, "256",
                   "The communicators of a process that may have shared memory at once"},
    weft_parameter{"piece_size", WEFT_PARAMETER_INTEGER, 5, "64k",
                   "The bytes that a rank passes at a time; a communicator keeps four such pieces "
                   "for each rank",
                   4096, 1 << 26},
    weft_parameter{"slice_threshold", WEFT_PARAMETER_INTEGER, 5, "8k",
                   "A reduction is shared out in slices when its bytes, times the ranks beyond "
                   "two, exceed this"},
    weft_parameter{"pair_limit", WEFT_PARAMETER_INTEGER, 5, "64k",
                   "Bytes from which two ranks broadcast and allgather by messages"},
    weft_parameter{"pair_reduce_limit", WEFT_PARAMETER_INTEGER, 5, "256k",
                   "Bytes from which two ranks reduce by messages"},
    weft_parameter{"alltoall_limit", WEFT_PARAMETER_INTEGER, 5, "32k",
                   "Bytes per pair from which an alltoall goes by messages"}};

constexpr std::array counters{
    weft_counter{"communicators", WEFT_COUNTER_EVENTS,
                 "Communicators that have been given shared memory", &attempts.succeeded},
    weft_counter{"failed_attempts", WEFT_COUNTER_EVENTS,
                 "Times that a communicator could not get shared memory, and kept to messages",
                 &attempts.failed}};

weft_status open(const weft_host* given) {
  return with_host(given, [] {
    const auto setting = host->parameters->integer;
    tuning = {.warm_up = setting("coll_shm_warm_up"),
              .max_communicators = setting("coll_shm_max_communicators"),
              .piece_size = setting("coll_shm_piece_size") / page_size * page_size,
              .slice_threshold = setting("coll_shm_slice_threshold"),
              .pair_limit = setting("coll_shm_pair_limit"),
              .pair_reduce_limit = setting("coll_shm_pair_reduce_limit"),
              .alltoall_limit = setting("coll_shm_alltoall_limit")};
  });
}

constexpr weft_component descriptor{
    .size = sizeof(weft_component),
    .base_version = WEFT_BASE_VERSION,
    .framework_version = WEFT_COLL_VERSION,
    .version = {1, 0, 0},
    .framework = "coll",
    .name = "shm",
    .summary = "The commonest blocking collectives on one node, through shared memory",
    .priority = 50,
    .parameters = parameters.data(),
    .parameter_count = parameters.size(),
    .table = &table,
    .open = open,
    .borrowed_aliases = "sm,xhc",
    .counters = counters.data(),
    .counter_count = counters.size()};

}  // namespace
}  // namespace weft::shm

const weft_component* weft_describe_component() {
  return &weft::shm::descriptor;
}
