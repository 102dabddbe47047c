// The size, bounds and signature of a datatype, its handle, and the check of an unusual buffer.
#include "mpi/datatype/datatype.hpp"

#include <algorithm>
#include <limits>

#include "mpi/datatype/arithmetic.hpp"
#include "mpi/datatype/predefined.hpp"

namespace weft {
namespace {

/// The lowest lower bound and the highest upper bound of some items.
struct Bounds {
  Count lower = std::numeric_limits<Count>::max();
  Count upper = std::numeric_limits<Count>::min();
  bool known = false;

  /// Takes in the items of a block, each of which reaches `length` bytes from `start`.
  void include(const weft_dt_block& block, Count start, Count length) {
    Bounds added{checked_sum(block.displacement, start), 0, true};
    added.upper = checked_sum(added.lower, length);
    added.repeat({block.length, block.type->extent});
    *this = {std::min(lower, added.lower), std::max(upper, added.upper), true};
  }

  void repeat(const weft_dt_loop& loop) {
    if (known) {
      const Count shift = checked_product(loop.count - 1, loop.stride);
      Count& moved = shift < 0 ? lower : upper;
      moved = checked_sum(moved, shift);
    }
  }

  Count start() const { return known ? lower : 0; }
  Count length() const { return known ? checked_difference(upper, lower) : 0; }
};

/// One of the two ways to say how far into a type signature something is.
using Measure = Count (*)(const Datatype&);

Count in_bytes(const Datatype& type) {
  return type.size;
}

Count in_basic_elements(const Datatype& type) {
  return type.basic_count();
}

/// Converts a position in the signature of repeated items; -1 if it lies inside a basic element.
Count convert_position(const Datatype* type, Count position, Measure from, Measure to) {
  Count converted = 0;
  while (position != 0) {
    if (type->size == 0) {
      return -1;
    }
    converted = checked_sum(converted, checked_product(position / from(*type), to(*type)));
    position %= from(*type);
    if (position != 0 && type->blocks.view().empty()) {
      return -1;
    }
    // Loops repeat the signature of the blocks.
    Count repeats = 1;
    for (const weft_dt_loop& loop : type->loops.view()) {
      repeats *= loop.count;
    }
    converted += position / (from(*type) / repeats) * (to(*type) / repeats);
    position %= from(*type) / repeats;
    for (const weft_dt_block& block : type->blocks.view()) {
      type = &Datatype::of(*block.type);
      if (position < block.length * from(*type)) {
        break;
      }
      position -= block.length * from(*type);
      converted += block.length * to(*type);
    }
  }
  return converted;
}

}  // namespace

void Datatype::measure() {
  const std::span<const weft_dt_block> block_list = blocks.view();
  const std::span<const weft_dt_loop> loop_list = loops.view();
  shape_ = {block_list.data(), block_list.size(), loop_list.data(), loop_list.size()};
  shape = &shape_;
  const bool repeated = std::all_of(loop_list.begin(), loop_list.end(),
                                    [](const weft_dt_loop& loop) { return loop.count > 0; });

  Bounds data;
  Bounds natural;
  Bounds marked;
  for (const weft_dt_block& block : block_list) {
    const Datatype& part = of(*block.type);
    depth_ = std::max(depth_, part.depth_ + 1);
    if (block.length == 0 || !repeated) {
      continue;
    }
    if (part.explicit_bounds_) {
      marked.include(block, part.lower_bound_, part.extent);
    } else if (part.size != 0) {
      natural.include(block, part.lower_bound_, part.extent);
    }
    if (part.size == 0) {
      continue;
    }
    const Bounds before = data;
    data.include(block, part.true_lower_bound, part.true_extent);
    gapless_ = gapless_ && (block.length == 1 ? part.gapless_ : part.dense != 0) &&
               (size == 0 || before.upper == block.displacement + part.true_lower_bound);
    element = size == 0 || element == part.element ? part.element : nullptr;
    size = checked_sum(size, checked_product(block.length, part.size));
    basic_count_ += block.length * part.basic_count_;
    external_size_ += block.length * part.external_size_;
    alignment_ = std::max(alignment_, part.alignment_);
  }
  if (depth_ > WEFT_DT_NESTING_LIMIT) {
    fail(MPI_ERR_TYPE, "datatypes may be nested {} levels deep, and this one is deeper",
         WEFT_DT_NESTING_LIMIT);
  }
  for (const weft_dt_loop& loop : loop_list) {
    gapless_ = gapless_ && (size == 0 || loop.count == 1 || loop.stride == size);
    size = checked_product(size, loop.count);
    basic_count_ *= loop.count;
    external_size_ *= loop.count;
    data.repeat(loop);
    natural.repeat(loop);
    marked.repeat(loop);
  }

  true_lower_bound = data.start();
  true_extent = data.length();
  operations = size == 0            ? every_operation
               : element != nullptr ? of(*element).operations
                                    : copying_operations;
  if (marked.known) {
    set_bounds(marked.start(), marked.length());
  } else {
    set_bounds(natural.start(), checked_sum(natural.length(), alignment_ - 1) & -alignment_);
    explicit_bounds_ = false;
  }
}

void Datatype::set_bounds(Count new_lower_bound, Count new_extent) {
  checked_sum(new_lower_bound, new_extent);
  lower_bound_ = new_lower_bound;
  extent = new_extent;
  explicit_bounds_ = true;
  dense = size == 0 || (gapless_ && extent == size) ? 1 : 0;
}

void Datatype::commit() {
  if (committed_) {
    return;
  }
  // Reductions use arrays of the element, so a pair with padding must have its plan too.
  if (element != nullptr && element != this && element->dense == 0) {
    predefined_type_with_id(element->id);
  }
  compile();
  committed_ = true;
}

void Datatype::require_commit(const char* argument) {
  if (predefined == nullptr) {
    fail(MPI_ERR_TYPE, "the type of {} ({}) is not committed; call MPI_Type_commit first", argument,
         label());
  }
  commit();
}

Count Datatype::basic_count_in(Count bytes) const {
  if (size != 0 && bytes % size == 0) {
    return bytes / size * basic_count_;
  }
  return convert_position(this, bytes, in_bytes, in_basic_elements);
}

Count Datatype::bytes_in(Count basic_elements) const {
  return convert_position(this, basic_elements, in_basic_elements, in_bytes);
}

bool Datatype::comparable() const {
  if (predefined == nullptr) {
    return false;
  }
  const TypeFamily family = predefined->family;
  return family == TypeFamily::integer || family == TypeFamily::logical ||
         family == TypeFamily::byte;
}

std::string Datatype::label() const {
  if (!name.empty()) {
    return name;
  }
  return predefined != nullptr ? predefined->name : "a derived datatype";
}

MPI_Datatype publish(const Ref<Datatype>& type) {
  if (type->handle_uses_ == 0) {
    type->handle_ = datatype_handles.add(type.get());
    type->retain();
  }
  ++type->handle_uses_;
  return type->handle_;
}

void withdraw(Datatype& type) {
  if (--type.handle_uses_ == 0) {
    datatype_handles.remove(std::exchange(type.handle_, MPI_DATATYPE_NULL));
    type.release();
  }
}

void check_unusual_buffer(const void* base, Count count, const Datatype& type,
                          const char* argument) {
  if (count < 0) {
    fail(MPI_ERR_COUNT, "the count of {} is {}; it must not be negative", argument, count);
  }
  if (count == 0 || type.size == 0) {
    return;
  }
  Count bytes = 0;
  if (__builtin_mul_overflow(count, type.size, &bytes) ||
      __builtin_mul_overflow(count, type.extent, &bytes)) {
    fail(MPI_ERR_COUNT, "{} has {} items of {}, which is more bytes than fit 64 bits", argument,
         count, type.label());
  }
  if (base == MPI_IN_PLACE) {
    fail(MPI_ERR_BUFFER, "{} may not be MPI_IN_PLACE here", argument);
  }
  // Nothing is ever mapped in the first page, so a type that starts there holds no address.
  constexpr Count first_address = 4096;
  if (base == nullptr && type.true_lower_bound < first_address) {
    fail(MPI_ERR_BUFFER,
         "{} is a null pointer, but its count is {}; MPI_BOTTOM needs a datatype that is built "
         "from MPI_Get_address",
         argument, count);
  }
}

}  // namespace weft
