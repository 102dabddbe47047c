// What a coll promises at each call. A module offers kinds of collective as a table offers entries,
// so each kind has a tally too.
#include <map>

#include "relay/relay.hpp"
#include "relay/tables.hpp"

namespace weft::selftest {
namespace {

constexpr std::array kind_names{"barrier",        "broadcast", "gather",    "gatherv",
                                "scatter",        "scatterv",  "allgather", "allgatherv",
                                "alltoall",       "alltoallv", "reduce",    "allreduce",
                                "reduce_scatter", "scan",      "exscan",    "neighbors"};
static_assert(kind_names.size() == WEFT_COLL_KINDS, "a new kind needs a name here, and a check");

/// The kinds that one entry serves.
class Kinds {
 public:
  Kinds(Wiring& relay, const char* entry) {
    for (int kind = 0; kind < WEFT_COLL_KINDS; ++kind) {
      tallies_[kind] = &relay.add(fmt::format("{}:{}", entry, kind_names[kind]), {});
    }
  }

  void offer(std::uint64_t kinds) const {
    for (int kind = 0; kind < WEFT_COLL_KINDS; ++kind) {
      if ((kinds & WEFT_COLL_BIT(kind)) != 0) {
        tallies_[kind]->offered = true;
      }
    }
  }

  weft_status count(const weft_coll_call& call, weft_status status) const {
    count_answer(*tallies_[call.kind], status);
    return status;
  }

 private:
  std::array<Tally*, WEFT_COLL_KINDS> tallies_{};
};

/// Lets a check in at the start of a blocking collective.
struct Doorway {
  std::map<const weft_coll_module*, weft_communicator*> communicators;
  Probe waiting;

  /// Never destroyed, as modules are detached in an exit handler.
  static Doorway& only() {
    static auto* const doorway = new Doorway;
    return *doorway;
  }

  void admit(const weft_coll_module* module, const weft_coll_call& call) {
    if (waiting) {
      const Call::Pause in_a_check;
      std::exchange(waiting, nullptr)(communicators.at(module), call);
    }
  }
};

}  // namespace

void relay_table(Wiring& relay, weft_coll& table) {
  static_assert(WEFT_ENDS_WITH(weft_coll, set_hints), "relay the new entry, and give it a check");
  const Kinds runs(relay, "run");
  const Kinds plans(relay, "plan");
  const auto offer = [runs, plans,
                      has_plan = table.plan != nullptr](const weft_coll_module& module) {
    blame_unless(module.plans == 0 || has_plan, "offers plans, but there is no 'plan'");
    runs.offer(module.runs);
    plans.offer(module.plans);
  };
  relay(table.attach, "attach", {.answers = ok | declined, .vital = true},
        [offer](auto real, weft_communicator* communicator, weft_coll_module** module) {
          const weft_status status = real(communicator, module);
          if (status == WEFT_OK) {
            blame_unless(*module != nullptr, "answered WEFT_OK with no module");
            offer(**module);
            Doorway::only().communicators[*module] = communicator;
          } else if (status > 0) {
            // Every coll is attached, whichever is under test, and the error fails the collective.
            accuse(*Call::current()->page);
          }
          return status;
        });
  relay(table.detach, "detach", {.after = "attach"});
  relay(table.run, "run", {ok | declined_quietly, "attach"},
        [runs](auto real, weft_coll_module* module, const weft_coll_call* call) {
          Doorway::only().admit(module, *call);
          return runs.count(*call, real(module, call));
        });
  relay(table.plan, "plan", {ok | declined_quietly, "attach"},
        [plans](auto real, weft_coll_module* module, const weft_coll_call* call, int persistent,
                weft_coll_plan** plan) {
          return plans.count(*call, real(module, call, persistent, plan));
        });
  relay(table.start, "start", {ok | pending, "plan"});
  relay(table.discard, "discard", {.after = "plan"});
  relay(table.set_hints, "set_hints", {ok, "attach"},
        [offer](auto real, weft_coll_module* module, weft_hints* hints) {
          const weft_status status = real(module, hints);
          offer(*module);
          return status;
        });
}

void probe_next_collective(Probe probe) {
  Doorway::only().waiting = std::move(probe);
}

}  // namespace weft::selftest
