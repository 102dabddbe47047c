// Where a datatype's bytes lie, which is all that moving data needs to know of a type.
#pragma once

#include <weft/services/data.h>

#include <cstddef>
#include <span>
#include <vector>

#include "runtime/ref.hpp"

namespace weft {

using Count = std::int64_t;

/// The base of Datatype. Whatever is in flight holds a Ref to it.
class Layout : public weft_datatype, public Counted {
 public:
  Layout() : weft_datatype{} {}
};

/// `count` items of a committed type, the first of them at `base`.
struct Buffer {
  void* base = nullptr;
  Count count = 0;
  const Layout* layout = nullptr;

  Buffer() = default;
  Buffer(const void* first, Count items, const Layout& type)
      : base(const_cast<void*>(first)), count(items), layout(&type) {}
  explicit Buffer(const weft_buffer& buffer)
      : base(buffer.base), count(buffer.count), layout(static_cast<const Layout*>(buffer.type)) {}

  /// Bytes in the packed form.
  Count size() const { return count * layout->size; }
  bool dense() const { return layout->dense != 0; }
  /// The first byte of a dense buffer. `base` may be MPI_BOTTOM, so this is integer arithmetic.
  std::byte* start() const {
    return reinterpret_cast<std::byte*>(reinterpret_cast<std::intptr_t>(base) +
                                        layout->true_lower_bound);
  }
};

/// Copy `packed.size()` bytes out of or into a buffer, from any `offset` of its packed form.
void pack(const Buffer& from, Count offset, std::span<std::byte> packed);
void unpack(const Buffer& to, Count offset, std::span<const std::byte> packed);

/// The buffer as runs of adjacent bytes, in order; or none if they average under `shortest` bytes.
std::vector<weft_run> long_runs(const Buffer& buffer, Count shortest);

}  // namespace weft
