// coll_hierarchy: splits a blocking collective into each node's part and the leaders' part, and
// leaves each to the components that serve that level.
#include <weft/coll.h>
#include <weft/services/parameters.h>

#include <array>
#include <weft/plugin.hpp>

#include "bundles.hpp"
#include "pipeline.hpp"
#include "runner.hpp"
#include "scan.hpp"

namespace weft::hierarchy {
namespace {

/// Requests go to coll_basic, and must have the brackets of blocking calls. So its switch, as a
/// parameter and as a hint, is this component's too.
constexpr const char* two_levels_switch = "coll_basic_two_levels";
constinit bool two_levels_by_default = true;

constinit std::uint64_t calls_split = 0;

template <class... Kinds>
constexpr std::uint64_t set_of(Kinds... kinds) {
  return (WEFT_COLL_BIT(kinds) | ...);
}

class Module : public weft_coll_module {
 public:
  explicit Module(const Levels& levels) : weft_coll_module{}, levels_(levels) {
    set_two_levels(two_levels_by_default);
  }

  void set_two_levels(bool wanted) {
    runs = set_of(WEFT_COLL_BARRIER, WEFT_COLL_BROADCAST, WEFT_COLL_ALLGATHER, WEFT_COLL_ALLGATHERV,
                  WEFT_COLL_REDUCE, WEFT_COLL_ALLREDUCE, WEFT_COLL_REDUCE_SCATTER);
    if (levels_.ranks > tuning.few_ranks) {
      runs |= set_of(WEFT_COLL_GATHER, WEFT_COLL_SCATTER, WEFT_COLL_ALLTOALL);
      runs |= levels_.consecutive ? set_of(WEFT_COLL_SCAN, WEFT_COLL_EXSCAN) : 0;
    }
    runs = wanted ? runs : 0;
  }

  weft_status run(const weft_coll_call& call) const {
    if (call.operation != nullptr && !levels_.reduces_by_node(*call.operation)) {
      return WEFT_DECLINED;
    }
    const weft_status status = split(call);
    calls_split += status != WEFT_DECLINED ? 1 : 0;
    return status;
  }

 private:
  weft_status split(const weft_coll_call& call) const {
    switch (call.kind) {
      case WEFT_COLL_BARRIER:
        return run_whole<two_levels::Barrier>(levels_, call);
      case WEFT_COLL_BROADCAST:
        return broadcast(levels_, call);
      case WEFT_COLL_GATHER:
        return gather(levels_, call);
      case WEFT_COLL_SCATTER:
        return scatter(levels_, call);
      case WEFT_COLL_ALLGATHER:
      case WEFT_COLL_ALLGATHERV:
        return allgather(levels_, call);
      case WEFT_COLL_ALLTOALL:
        return alltoall(levels_, call);
      case WEFT_COLL_REDUCE:
        return reduce(levels_, call);
      case WEFT_COLL_ALLREDUCE:
        return allreduce(levels_, call);
      case WEFT_COLL_REDUCE_SCATTER:
        return reduce_scatter(levels_, call);
      default:
        return scan(levels_, call);
    }
  }

  Levels levels_;
};

/// The core offers us the levels too. They have none of their own, so there we decline.
weft_status attach(weft_communicator* communicator, weft_coll_module** module) {
  weft_communicator* node = nullptr;
  weft_communicator* leaders = nullptr;
  const weft_status status = host->communicators->levels(communicator, &node, &leaders);
  return status != WEFT_OK ? status : guarded([&] {
    *module = new Module({communicator, node, leaders});
  });
}

weft_status set_hints(weft_coll_module* module, weft_hints* hints) {
  if (int wanted = 0; host->hints->boolean(hints, two_levels_switch, &wanted) != 0) {
    static_cast<Module*>(module)->set_two_levels(wanted != 0);
  }
  return WEFT_OK;
}

constexpr weft_coll table{
    .size = sizeof(weft_coll),
    .attach = attach,
    .detach = [](weft_coll_module* module) { delete static_cast<Module*>(module); },
    .run =
        [](weft_coll_module* module, const weft_coll_call* call) {
          return guarded([&] { return static_cast<Module*>(module)->run(*call); });
        },
    .set_hints = set_hints};

constexpr std::array parameters{
    weft_parameter{"segment_size", WEFT_PARAMETER_INTEGER, 5, "256k",
                   "The bytes of a long broadcast or reduction that two nodes pass at a time; each "
                   "doubling of the nodes adds as much again",
                   64, std::int64_t{1} << 40},
    weft_parameter{"gather_limit", WEFT_PARAMETER_INTEGER, 5, "2k",
                   "Bytes per rank from which a gather or scatter is left to other components"},
    weft_parameter{"allgather_limit", WEFT_PARAMETER_INTEGER, 5, "8k",
                   "Bytes per rank from which an allgather is left to other components"},
    weft_parameter{"alltoall_limit", WEFT_PARAMETER_INTEGER, 5, "64k",
                   "Bytes from all ranks of a node from which an alltoall is left to other "
                   "components"},
    weft_parameter{
        "few_ranks", WEFT_PARAMETER_INTEGER, 5, "8",
        "Up to this many ranks, gathers, scatters, alltoalls and scans are left to other "
        "components"}};

constexpr std::array counters{
    weft_counter{"calls", WEFT_COUNTER_EVENTS, "Calls that have been split into two levels",
                 &calls_split},
    weft_counter{"segments", WEFT_COUNTER_EVENTS, "Segments in which long calls have been run",
                 &segments_run}};

weft_status open(const weft_host* given) {
  return with_host(given, [] {
    const auto setting = host->parameters->integer;
    tuning = {.segment_size = setting("coll_hierarchy_segment_size"),
              .gather_limit = setting("coll_hierarchy_gather_limit"),
              .allgather_limit = setting("coll_hierarchy_allgather_limit"),
              .alltoall_limit = setting("coll_hierarchy_alltoall_limit"),
              .few_ranks = setting("coll_hierarchy_few_ranks")};
    two_levels_by_default =
        host->parameters->declared(two_levels_switch) == 0 || setting(two_levels_switch) != 0;
  });
}

constexpr weft_component descriptor{
    .size = sizeof(weft_component),
    .base_version = WEFT_BASE_VERSION,
    .framework_version = WEFT_COLL_VERSION,
    .version = {1, 0, 0},
    .framework = "coll",
    .name = "hierarchy",
    .summary = "Collectives across nodes, as a part on each node and a part among their leaders",
    .priority = 40,
    .parameters = parameters.data(),
    .parameter_count = parameters.size(),
    .table = &table,
    .open = open,
    .borrowed_aliases = "han",
    .counters = counters.data(),
    .counter_count = counters.size(),
    .first_tag = &first_tag};

}  // namespace
}  // namespace weft::hierarchy

const weft_component* weft_describe_component() {
  return &weft::hierarchy::descriptor;
}
