// Listing a filetype's pieces from any position on, with memory only for the type's blocks. A
// vector of a billion pieces has one block.
#pragma once

#include <weft/io.h>

#include <span>
#include <unordered_map>
#include <vector>

#include "mpi/datatype/datatype.hpp"

namespace weft {

/// It never changes, so any thread may use it without the gate.
class Outline {
 public:
  /// The type is not dense, and outlives this.
  explicit Outline(const Datatype& type) : root_(node_for(type)) {}

  /// As `weft_io_view.list`. `pieces` includes the room for the closing entry.
  std::size_t list(Count position, std::span<weft_io_piece> pieces) const;

 private:
  class Lister;
  struct Node;
  /// A block that is not empty.
  struct Part {
    const weft_dt_block* block;
    /// The bytes of the blocks before it.
    Count position;
    /// Null if each of its items is one run of bytes.
    const Node* node;
  };
  struct Node {
    const Datatype* type = nullptr;
    std::vector<Part> parts;
    /// The bytes of one pass over the blocks, and then of one pass over each loop.
    std::vector<Count> lap_sizes;
  };

  const Node& node_for(const Datatype& type);

  std::unordered_map<const Datatype*, Node> nodes_;
  const Node& root_;
};

}  // namespace weft
