// Lists each btl's traffic, the depths of the matching queues, and what components declare.
#include "mpi/tool/counters.hpp"

#include <algorithm>
#include <array>
#include <span>

#include "mca/components/registry.hpp"
#include "mpi/tool/common.hpp"
#include "p2p/matching/matching.hpp"
#include "p2p/transport/channels.hpp"
#include "p2p/transport/transports.hpp"
#include "runtime/progress/set_up.hpp"
#include "support/immortal.hpp"

namespace weft::tool {
namespace {

Traffic traffic_over(std::string_view btl) {
  return channels->traffic_over(btl);
}

class Catalogue {
 public:
  Catalogue() {
    counters_ = {{"p2p_posted_receives", "Receives that wait for a message", MPI_T_PVAR_CLASS_LEVEL,
                  [] { return posted_receives->size(); }},
                 {"p2p_unexpected_messages", "Messages that wait for a receive",
                  MPI_T_PVAR_CLASS_LEVEL, [] { return unexpected_messages->size(); }}};
    add_btl("self");
    for (const Component& component : process_registry().components()) {
      if (component.framework == "btl") {
        add_btl(component.name);
      }
    }
  }

  const std::deque<Counter>& so_far() const { return counters_; }

  const std::deque<Counter>& whole() {
    if (!whole_) {
      set_up_outside([] { process_registry().all_parameters(); });
    }
    // Another thread may have got here meanwhile.
    if (!std::exchange(whole_, true)) {
      std::ranges::for_each(process_registry().components(),
                            [&](const Component& component) { add_declared(component); });
    }
    return counters_;
  }

 private:
  void add_btl(const std::string& btl) {
    const auto add = [&](const char* name, const char* help, int kind, auto source, auto field) {
      counters_.push_back({fmt::format("btl_{}_{}", btl, name), help, kind,
                           [btl, source, field] { return source(btl).*field; }});
    };
    constexpr int events = MPI_T_PVAR_CLASS_COUNTER;
    constexpr int amount = MPI_T_PVAR_CLASS_AGGREGATE;
    add("sent_frames", "Frames sent, with data or of the protocols", events, traffic_over,
        &Traffic::sent_frames);
    add("received_frames", "Frames received, with data or of the protocols", events, traffic_over,
        &Traffic::received_frames);
    add("sent_bytes", "Bytes sent in frames or by single copy", amount, traffic_over,
        &Traffic::sent_bytes);
    add("received_bytes", "Bytes received in frames or by single copy", amount, traffic_over,
        &Traffic::received_bytes);
    add("puts", "Direct writes to a peer's memory", events, counts_of_btl, &TransportCounts::puts);
    add("gets", "Direct reads of a peer's memory", events, counts_of_btl, &TransportCounts::gets);
    add("atomics", "Atomic updates of a word in a peer's memory", events, counts_of_btl,
        &TransportCounts::atomics);
    add("registrations", "Registrations of memory that were made to be kept", events, counts_of_btl,
        &TransportCounts::registrations);
    add("reused_registrations", "Transfers that found their memory registered", events,
        counts_of_btl, &TransportCounts::reused_registrations);
    add("deregistrations", "Kept registrations that have ended", events, counts_of_btl,
        &TransportCounts::deregistrations);
  }

  void add_declared(const Component& component) {
    constexpr std::array<int, 3> classes{MPI_T_PVAR_CLASS_COUNTER, MPI_T_PVAR_CLASS_AGGREGATE,
                                         MPI_T_PVAR_CLASS_LEVEL};
    const weft_component& descriptor = component.descriptor;
    for (const weft_counter& each : std::span(descriptor.counters, descriptor.counter_count)) {
      std::string name = fmt::format("{}_{}_{}", component.framework, component.name, each.name);
      if (std::ranges::find(counters_, name, &Counter::name) == counters_.end()) {
        counters_.push_back({std::move(name), each.help, classes[each.kind],
                             [value = each.value] { return *value; }});
      }
    }
  }

  std::deque<Counter> counters_;
  bool whole_ = false;
};

Catalogue& catalogue() {
  static Immortal<Catalogue> only;
  return *only;
}

}  // namespace

const std::deque<Counter>& all_counters() {
  return catalogue().whole();
}

const Counter& counter_at(int index) {
  const std::deque<Counter>& known = catalogue().so_far();
  return at_index(index < std::ssize(known) ? known : all_counters(), index);
}

int index_of_counter(std::string_view name, int kind) {
  const auto matches = [&](const Counter& each) { return each.name == name && each.kind == kind; };
  const std::deque<Counter>& known = catalogue().so_far();
  return index_where(std::ranges::any_of(known, matches) ? known : all_counters(), matches);
}

}  // namespace weft::tool
