// An intracommunicator in two levels: the ranks of each node, and one leader from each.
#pragma once

#include "mpi/communicator/communicator.hpp"

namespace weft {

/// Every rank works out the same levels from where the ranks run, so making them sends nothing.
class Levels final : public Extension {
 public:
  ~Levels() override;

  /// Null if both levels would be smaller than `parent`. So neither has levels of its own.
  static const char* objection_to(const Communicator& parent);
  /// For a parent with no objection. They are made on first use, and end with it.
  static const Levels& of(Communicator& parent);

  Communicator& node() const { return *node_; }
  /// Null unless this rank leads its node.
  Communicator* leaders() const { return leaders_.get(); }

 private:
  Ref<Communicator> node_;
  Ref<Communicator> leaders_;
};

}  // namespace weft
