// Checking a plan that came from another process. One that passes can be walked without reading
// outside it, and touches nothing outside its type's true bounds.
#include "plan.hpp"

#include <algorithm>
#include <limits>
#include <vector>
#include <weft/error.hpp>

namespace weft::dt {
namespace {

/// Each level of a type adds one list at most. Any other node at least doubles the size.
constexpr int plan_depth_limit = WEFT_DT_NESTING_LIMIT + 64;

/// Holds a sum or a product of two counts.
using Wide = __int128_t;

/// What follows from a node.
struct Facts {
  Count node = plain_run;
  Wide size = 0;
  Wide run_count = 0;
  Wide lowest = std::numeric_limits<Count>::max();
  Wide highest = std::numeric_limits<Count>::min();
  int depth = 0;

  void include(const Facts& part, Wide displacement) {
    lowest = std::min(lowest, displacement + part.lowest);
    highest = std::max(highest, displacement + part.highest);
    depth = std::max(depth, part.depth + 1);
  }
};

void require(bool sound, const char* fault) {
  if (!sound) {
    fail(WEFT_ERR_TYPE, "the plan of a datatype from another process is damaged: {}", fault);
  }
}

class Checker {
 public:
  Checker(const void* plan, Count size) : plan_(plan), size_(size) {}

  Facts root() {
    require(size_ >= Count{sizeof(Piece)}, "it is too short");
    for (Count offset = sizeof(Piece); offset < size_;) {
      const Count room = size_ - offset - Count{sizeof(Node)};
      require(room >= 0, "it ends inside a node");
      const Node& node = plan_[offset];
      require(node.kind >= NodeKind::loop && node.kind <= NodeKind::runs, "a node is of no kind");
      require(node.count > 0, "a node is empty");
      require(node.kind == NodeKind::loop || (node.count <= room && node.appendix_size() <= room),
              "it ends inside a list");
      add(offset, node.is_list() ? of_list(node) : of_repetition(node));
      offset += Count{sizeof(Node)} + node.appendix_size();
    }
    Facts whole;
    whole.include(of_part(plan_.root().node, plan_.root().size), plan_.root().displacement);
    whole.size = plan_.root().size;
    return whole;
  }

 private:
  void add(Count offset, Facts facts) {
    constexpr Count largest = std::numeric_limits<Count>::max();
    require(facts.size <= largest && facts.highest <= largest && facts.lowest >= -largest,
            "a size or a displacement overflows");
    require(facts.run_count == plan_[offset].run_count, "a node miscounts its runs");
    require(facts.depth <= plan_depth_limit, "it is nested too deeply");
    facts.node = offset;
    nodes_.push_back(facts);
  }

  Facts of_part(Count node, Wide size) const {
    require(size > 0, "a part is empty");
    if (node == plain_run) {
      return {plain_run, size, 1, 0, size, 0};
    }
    const auto found = std::partition_point(nodes_.begin(), nodes_.end(),
                                            [&](const Facts& facts) { return facts.node < node; });
    require(found != nodes_.end() && found->node == node, "a part names no earlier node");
    require(found->size == size, "a part has the wrong size");
    return *found;
  }

  Facts of_repetition(const Node& node) const {
    const Facts child = of_part(node.child, node.child_size);
    Facts facts{.size = child.size * node.count, .run_count = child.run_count * node.count};
    if (node.kind == NodeKind::loop) {
      facts.include(child, 0);
      facts.include(child, Wide{node.count - 1} * node.stride);
    } else {
      for (const Count displacement : std::span(node.displacements(), node.count)) {
        facts.include(child, displacement);
      }
    }
    return facts;
  }

  Facts of_list(const Node& node) const {
    Facts facts;
    for (const Entry& entry : node.entries()) {
      require(node.kind == NodeKind::list || entry.node == plain_run, "a run names a node");
      const Facts part = of_part(entry.node, entry.end - facts.size);
      facts.include(part, entry.displacement);
      facts.size = entry.end;
      facts.run_count += part.run_count;
    }
    return facts;
  }

  Plan plan_;
  Count size_;
  /// In the order of their offsets.
  std::vector<Facts> nodes_;
};

}  // namespace

void check_plan(const weft_datatype& type, std::size_t plan_size) {
  const Facts facts = Checker(type.plan, static_cast<Count>(plan_size)).root();
  require(facts.size == type.size, "its size is not the type's");
  require(facts.lowest == type.true_lower_bound && facts.highest - facts.lowest == type.true_extent,
          "its bounds are not the type's");
}

}  // namespace weft::dt
