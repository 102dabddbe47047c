// Turns what the program built into a plan.
#pragma once

#include <map>
#include <vector>

#include "plan.hpp"

namespace weft::dt {

class Compiler {
 public:
  /// The plan lasts until the next call.
  weft_run compile(const weft_datatype& type);

 private:
  using Pieces = std::vector<Piece>;

  Plan plan() const { return Plan(bytes_.data()); }
  Count add(const Node& node, const void* appendix);

  Piece piece_of(const weft_datatype& type);
  Piece shared_piece_of(const weft_datatype& type, Count length);
  Piece repeat(Piece piece, Count count, Count stride);
  Piece join(Pieces pieces);
  Pieces merged(const Pieces& pieces) const;
  bool fold_evenly_spaced(Pieces& pieces);
  Piece add_indexed(const Pieces& pieces);
  Piece add_list(const Pieces& pieces);

  std::vector<std::byte> bytes_;
  /// Blocks that are already in the plan, by type and length.
  std::map<std::pair<const weft_datatype*, Count>, Piece> shared_;
};

}  // namespace weft::dt
