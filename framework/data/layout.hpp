// Where a datatype's bytes lie, which is all that moving data needs to know of a type.
#pragma once

#include <weft/dt.h>

#include <cstddef>
#include <span>
#include <vector>

#include "support/ref.hpp"

namespace weft {

using Count = std::int64_t;

/// The base of Datatype. Whatever is in flight holds a Ref to it.
class Layout : public weft_datatype, public Counted {
 public:
  Layout() : weft_datatype{} {}

  /// Makes a type from what `exported` gave in another process. Throws if the bytes are damaged.
  /// `predefined` finds an element's type by its id.
  static Ref<Layout> imported(std::span<const std::byte> bytes,
                              const weft_datatype* (*predefined)(int id));
  /// The same bytes for as long as the type lives. It must be committed.
  std::span<const std::byte> exported() const;

 protected:
  /// Has the dt component make the plan, unless the type is dense.
  void compile();

 private:
  void describe(weft_run plan_bytes) const;

  /// A summary of the type and then its plan. A dense type gets it only when it is exported.
  mutable std::vector<std::int64_t> description_;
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

  weft_buffer plain() const { return {base, count, layout}; }
  /// Bytes in the packed form.
  Count size() const { return count * layout->size; }
  bool dense() const { return layout->dense != 0; }
  /// The first byte of a dense buffer. `base` may be MPI_BOTTOM, or any distance from the data, so
  /// this is integer arithmetic that wraps.
  std::byte* start() const {
    return reinterpret_cast<std::byte*>(reinterpret_cast<std::uintptr_t>(base) +
                                        layout->true_lower_bound);
  }
};

/// Copy `packed.size()` bytes out of or into a buffer, from any `offset` of its packed form.
void pack(const Buffer& from, Count offset, std::span<std::byte> packed);
void unpack(const Buffer& to, Count offset, std::span<const std::byte> packed);

/// Copies all of `from` to the start of `to`; MPI_ERR_TRUNCATE if it does not fit.
void copy(const Buffer& from, const Buffer& to);

/// As the data services of the same names.
bool visit_runs(const Buffer& buffer, weft_run_visitor visit, void* context);
Count count_runs(const Buffer& buffer);

/// The buffer as runs of adjacent bytes, in order; or none if they average under `shortest` bytes.
std::vector<weft_run> long_runs(const Buffer& buffer, Count shortest);

/// The dt component, which the first call opens. Null if there is none to be had.
const weft_dt* find_dt_component();
/// The same, or else an error that names the framework.
const weft_dt& dt_component();
/// After components are closed.
void forget_dt_component();

}  // namespace weft
