// Two layouts go straight from one to the other, strip by strip. Where runs are so short that
// pairing them would cost more than moving them, they pass through a stage in the first-level
// cache.
#include "transfer.hpp"

#include <bit>

#include "cursor.hpp"
#include "packing.hpp"
#include "walker.hpp"

namespace weft::dt {
namespace {

constexpr Count stage_size = 8192;
/// Runs that average fewer bytes are short.
constexpr Count short_run = 64;

struct alignas(64) Stage {
  std::byte bytes[stage_size];
};

Count size_of(const weft_buffer& buffer) {
  return buffer.count * buffer.type->size;
}

bool has_short_runs(const weft_buffer& buffer) {
  return buffer.type->dense == 0 && count_runs(&buffer) > size_of(buffer) / short_run;
}

/// Whether both are a single strip, with runs of one size.
bool are_like_strips(const weft_buffer& from, const weft_buffer& to, Count size) {
  const Strip source = Cursor(from, 0, size).peek();
  if (source.size * source.count != size) {
    return false;
  }
  const Strip target = Cursor(to, 0, size).peek();
  return target.size == source.size && target.count == source.count;
}

/// Cuts the first run of a strip into runs of `size` bytes, unless it has that size.
void cut_to(Strip& strip, Count size) {
  if (strip.size != size) {
    strip = {strip.base, size, strip.size / size, size};
  }
}

/// Calls `visit(source, target)` with strips of equal size and count, until `size` bytes are done.
template <class Visit>
void pair_strips(const weft_buffer& from, const weft_buffer& to, Count offset, Visit visit) {
  Count left = size_of(from);
  Cursor sources(from, 0, left);
  Cursor targets(to, offset, left);
  while (left > 0) {
    Strip source = sources.peek();
    Strip target = targets.peek();
    const Count size = std::min(source.size, target.size);
    cut_to(source, size);
    cut_to(target, size);
    const Count count = source.count = target.count = std::min(source.count, target.count);
    visit(source, target);
    sources.skip(size, count);
    targets.skip(size, count);
    left -= size * count;
  }
}

/// Where a range of a buffer can be read in packed form.
const void* staged(const weft_buffer& buffer, Count offset, std::size_t size, Stage& stage) {
  if (buffer.type->dense != 0) {
    return reinterpret_cast<const void*>(reinterpret_cast<Address>(buffer.base) +
                                         buffer.type->true_lower_bound + offset);
  }
  pack(&buffer, offset, {stage.bytes, size});
  return stage.bytes;
}

void reduce_through_stage(weft_kernel kernel, const weft_buffer& from, const weft_buffer& to,
                          Count offset, int element_shift) {
  Stage sources;
  Stage targets;
  for (Count done = 0; done < size_of(from); done += stage_size) {
    const std::size_t size = std::min(stage_size, size_of(from) - done);
    void* target = const_cast<void*>(staged(to, offset + done, size, targets));
    kernel(staged(from, done, size, sources), target, target, size >> element_shift);
    if (to.type->dense == 0) {
      unpack(&to, offset + done, {target, size});
    }
  }
}

}  // namespace

void copy(const weft_buffer* from, const weft_buffer* to) {
  const Count size = size_of(*from);
  if ((has_short_runs(*from) || has_short_runs(*to)) && !are_like_strips(*from, *to, size)) {
    Stage stage;
    for (Count done = 0; done < size; done += stage_size) {
      const weft_run part{stage.bytes, static_cast<std::size_t>(std::min(stage_size, size - done))};
      pack(from, done, part);
      unpack(to, done, part);
    }
    return;
  }
  pair_strips(*from, *to, 0, [](const Strip& source, const Strip& target) {
    kernels->copy_strided(target.base, target.stride, source.base, source.stride, source.size,
                          source.count);
  });
}

void reduce(weft_kernel kernel, const weft_buffer* from, const weft_buffer* to, Count offset) {
  const weft_datatype* element = to->type->element;
  const int shift = std::countr_zero(static_cast<std::uint64_t>(element->size));
  // The runs of a type of other elements, such as bytes, might cut one of these in two.
  const bool whole_elements = from->type->dense != 0 || from->type->element == element;
  if (!whole_elements || has_short_runs(*from) || has_short_runs(*to)) {
    reduce_through_stage(kernel, *from, *to, offset, shift);
    return;
  }
  pair_strips(*from, *to, offset, [=](const Strip& source, const Strip& target) {
    for (Count index = 0; index < source.count; ++index) {
      auto* place = reinterpret_cast<void*>(target.base + index * target.stride);
      kernel(reinterpret_cast<const void*>(source.base + index * source.stride), place, place,
             source.size >> shift);
    }
  });
}

int visit_runs(const weft_buffer* buffer, weft_run_visitor visit, void* context) {
  const auto show = [=](Address address, Count size) {
    return visit(context, {reinterpret_cast<void*>(address), static_cast<std::size_t>(size)}) != 0;
  };
  const Count size = size_of(*buffer);
  return size == 0 || RunWalker(Plan(buffer->type->plan), show).walk_buffer(*buffer, 0, size) ? 1
                                                                                              : 0;
}

Count count_runs(const weft_buffer* buffer) {
  const Plan plan(buffer->type->plan);
  return buffer->count * plan.run_count(plan.root().node);
}

}  // namespace weft::dt
