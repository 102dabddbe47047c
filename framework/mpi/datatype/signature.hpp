// Walking through a type signature.
#pragma once

#include "mpi/datatype/datatype.hpp"

namespace weft {

/// Calls `visit(basic_type, count)` for each stretch of one basic type in `count` items, for as
/// long as it answers true.
template <class Visit>
bool visit_signature(const Datatype& type, Count count, Visit& visit) {
  if (count == 0 || type.size == 0) {
    return true;
  }
  if (type.element != nullptr && Datatype::of(*type.element).basic_count() == 1) {
    return visit(Datatype::of(*type.element), count * type.basic_count());
  }
  for (const weft_dt_loop& loop : type.loops.view()) {
    count *= loop.count;
  }
  for (; count > 0; --count) {
    for (const weft_dt_block& block : type.blocks.view()) {
      if (!visit_signature(Datatype::of(*block.type), block.length, visit)) {
        return false;
      }
    }
  }
  return true;
}

}  // namespace weft
