// The leaders scan their nodes' totals. Each then puts what came before its node in front of its
// own value, and the node scans.
#include "scan.hpp"

#include "pipeline.hpp"
#include "runner.hpp"

namespace weft::hierarchy {
namespace {

class Scan : two_levels::Split {
 public:
  Scan(const Levels& levels, const weft_coll_call& call, Runner& runner)
      : Split(levels, call, runner),
        call_(call),
        runner_(runner),
        follows_others_(levels.leading() && levels.here.node > 0),
        value_(levels.leading() ? runner.scratch().like(send_.buffer) : send_.buffer),
        before_(follows_others_ ? runner.scratch().like(send_.buffer) : weft_buffer{}) {}

  void up() const {
    if (needs_total()) {
      reduce_on_node(send_.buffer, value_);
    }
  }
  void across() const {
    const weft_buffer& total = needs_total() && collects() ? value_ : send_.buffer;
    runner_.among_leaders(reduction(WEFT_COLL_EXSCAN, total, before_));
  }
  void down() const {
    if (!follows_others_) {
      return runner_.on_node(call_);
    }
    const bool exclusive = call_.kind == WEFT_COLL_EXSCAN;
    runner_.copy(send_.buffer, value_);
    runner_.reduce(operation_, before_, value_);
    runner_.on_node(reduction(call_.kind, value_, exclusive ? weft_buffer{} : receive_.buffer));
    if (exclusive) {
      runner_.copy(before_, receive_.buffer);
    }
  }

 private:
  bool needs_total() const { return placement_.here.node + 1 < placement_.nodes; }

  const weft_coll_call& call_;
  Runner& runner_;
  bool follows_others_;
  /// On a leader: first its node's total, and then what it brings to the node's scan.
  weft_buffer value_;
  weft_buffer before_;
};

}  // namespace

weft_status scan(const Levels& levels, const weft_coll_call& call) {
  return is_long(levels, size_of(call.send.buffer)) ? WEFT_DECLINED : run_whole<Scan>(levels, call);
}

}  // namespace weft::hierarchy
