// Walking through a type signature.
#pragma once

#include <utility>

#include "mpi/datatype/datatype.hpp"

namespace weft {

/// How often one item goes over its blocks.
inline Count laps_of(const Datatype& type) {
  Count laps = 1;
  for (const weft_dt_loop& loop : type.loops.view()) {
    laps *= loop.count;
  }
  return laps;
}

/// Calls `visit(basic_type, count)` for each stretch of one basic type in `count` items, for as
/// long as it answers true. The first `skipped` basic elements are left out; some must follow.
template <class Visit>
bool visit_signature(const Datatype& type, Count count, Visit& visit, Count skipped = 0) {
  if (count == 0 || type.size == 0) {
    return true;
  }
  if (type.element != nullptr && Datatype::of(*type.element).basic_count() == 1) {
    return visit(Datatype::of(*type.element), count * type.basic_count() - skipped);
  }
  const Count laps = laps_of(type);
  count *= laps;
  if (skipped != 0) {
    count -= skipped / (type.basic_count() / laps);
    skipped %= type.basic_count() / laps;
  }
  for (; count > 0; --count) {
    for (const weft_dt_block& block : type.blocks.view()) {
      const Datatype& part = Datatype::of(*block.type);
      if (const Count elements = block.length * part.basic_count(); skipped >= elements) {
        skipped -= elements;
      } else if (!visit_signature(part, block.length, visit, std::exchange(skipped, 0))) {
        return false;
      }
    }
  }
  return true;
}

}  // namespace weft
