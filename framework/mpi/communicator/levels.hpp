// An intracommunicator in two levels: the ranks of each node, and one leader from each.
#pragma once

#include "mpi/communicator/communicator.hpp"

namespace weft {

/// Every rank works out the same levels from where the ranks run, so making them sends nothing.
class Levels final : public Extension {
 public:
  /// They are made on first use, and end with `parent`. Fails with WEFT_DECLINED unless both levels
  /// would be smaller than `parent`, so neither has levels of its own.
  static const Levels& of(Communicator& parent);

  Communicator& node() const { return *node_; }
  /// Null unless this rank leads its node.
  Communicator* leaders() const { return leaders_.get(); }

 private:
  Ref<Communicator> node_;
  Ref<Communicator> leaders_;
};

}  // namespace weft
