// Datatypes: what the program built, the bounds that follow from it, and the check of a buffer.
#pragma once

#include <mpi.h>

#include <span>
#include <string>
#include <weft/error.hpp>

#include "data/layout.hpp"
#include "mpi/attribute/attributes.hpp"
#include "mpi/base/bad_handle.hpp"
#include "mpi/datatype/small_array.hpp"

namespace weft {

class Datatype;
struct PredefinedType;

/// The call that made a type, for MPI_Type_get_contents.
struct Recipe {
  int combiner = MPI_COMBINER_NAMED;
  /// How `numbers` divides, in this order. Only a `_c` constructor has large counts.
  Count integers = 0;
  Count addresses = 0;
  Count large_counts = 0;
  SmallArray<Count, 12> numbers;
  /// These keep the blocks' types alive.
  SmallArray<Ref<Datatype>, 1> types;
};

/// A constructor fills in the recipe, the blocks and the loops, and calls `measure`. From then on
/// only the name, the attributes and the handle change.
class Datatype : public Layout {
 public:
  Datatype() {}  // NOLINT(modernize-use-equals-default): the default would zero the arrays.

  static Datatype& from(MPI_Datatype handle, const char* argument = nullptr);
  /// As `from`, and fails unless the type is committed.
  static Datatype& committed_from(MPI_Datatype handle, const char* argument);
  static Datatype& byte() { return from(MPI_BYTE); }
  /// Any type but one that was imported from another process.
  static const Datatype& of(const weft_datatype& type) {
    return static_cast<const Datatype&>(type);
  }

  /// Works out the size and the bounds. Throws if they overflow, or the type is nested too deeply.
  void measure();
  /// After `measure`: replaces the bounds with explicit ones, which types built on this inherit.
  void set_bounds(Count new_lower_bound, Count new_extent);
  void commit();

  bool committed() const { return committed_; }
  Count lower_bound() const { return lower_bound_; }
  bool has_explicit_bounds() const { return explicit_bounds_; }
  /// The length of the type signature, in which a pair counts as two.
  Count basic_count() const { return basic_count_; }
  /// Bytes of one item in external32, which never exceed `size`.
  Count external_size() const { return external_size_; }
  /// How many basic elements the first `bytes` of any number of items hold; -1 if one is cut.
  Count basic_count_in(Count bytes) const;
  /// The reverse.
  Count bytes_in(Count basic_elements) const;
  /// Whether MPI_Compare_and_swap takes it: a predefined integer, logical or byte.
  bool comparable() const;
  /// For messages: the name, or else "a derived datatype".
  std::string label() const;

  Recipe recipe;
  SmallArray<weft_dt_block, 1> blocks;
  SmallArray<weft_dt_loop, 3> loops;
  /// Keeps alive a block's type that the constructor made for itself.
  Ref<Datatype> inner;
  /// Set for types that the standard names, and those from MPI_Type_create_f90_*.
  const PredefinedType* predefined = nullptr;
  /// Bit n is set if the predefined operation with id n applies.
  std::uint32_t operations = 0;

  std::string name;
  Attributes attributes{HandleKind::datatype};

 private:
  friend MPI_Datatype publish(const Ref<Datatype>& type);
  friend void withdraw(Datatype& type);
  friend void predefine(Datatype& type, const PredefinedType& row, MPI_Datatype handle);
  friend bool has_one_handle(const Datatype& type) { return type.handle_uses_ == 1; }

  static constexpr std::uint32_t copying_operations = 1U << WEFT_OP_REPLACE | 1U << WEFT_OP_NO_OP;
  static constexpr std::uint32_t every_operation = (1U << WEFT_OP_COUNT) - (1U << WEFT_OP_SUM);

  [[gnu::cold]] void require_commit(const char* argument);

  weft_dt_shape shape_{};
  Count lower_bound_ = 0;
  Count basic_count_ = 0;
  Count external_size_ = 0;
  Count alignment_ = 1;
  int depth_ = 0;
  bool explicit_bounds_ = false;
  /// One item is one run of bytes, in order.
  bool gapless_ = true;
  bool committed_ = false;
  MPI_Datatype handle_ = MPI_DATATYPE_NULL;
  Count handle_uses_ = 0;
};

inline constinit HandleTable<Datatype, MPI_Datatype> datatype_handles{HandleKind::datatype};

/// A type has one handle, however often it is given out. Each `publish` needs a `withdraw`.
MPI_Datatype publish(const Ref<Datatype>& type);
void withdraw(Datatype& type);

/// Keeps a type and its handle alive round a callback, even if the program frees its own handle.
class Publication {
 public:
  explicit Publication(const Ref<Datatype>& type) : type_(type), handle_(publish(type)) {}
  Publication(const Publication&) = delete;
  Publication& operator=(const Publication&) = delete;
  ~Publication() { withdraw(*type_); }

  MPI_Datatype handle() const { return handle_; }

 private:
  Ref<Datatype> type_;
  MPI_Datatype handle_;
};

inline Datatype& Datatype::from(MPI_Datatype handle, const char* argument) {
  return find_or_fail(datatype_handles, HandleKind::datatype, handle, argument);
}

inline Datatype& Datatype::committed_from(MPI_Datatype handle, const char* argument) {
  Datatype& type = from(handle, argument);
  if (!type.committed_) [[unlikely]] {
    type.require_commit(argument);
  }
  return type;
}

/// Programs pass MPI_DATATYPE_NULL where there are no items, as other libraries let them.
inline const Datatype& type_of_items(Count count, MPI_Datatype handle, const char* argument) {
  const Datatype* type = datatype_handles.find(handle);
  if (type == nullptr || !type->committed()) [[unlikely]] {
    return Datatype::committed_from(count == 0 && handle == MPI_DATATYPE_NULL ? MPI_BYTE : handle,
                                    argument);
  }
  return *type;
}

inline bool is_special_address(const void* base) {
  return base == nullptr || base == MPI_IN_PLACE;
}

/// Throws unless a buffer at address 0, or with a huge or negative count, is sound after all.
[[gnu::cold]] void check_unusual_buffer(const void* base, Count count, const Datatype& type,
                                        const char* argument);

/// `argument` names the buffer in messages. A null `base` passes only if there is no data, or the
/// type holds absolute addresses. The type must be committed.
inline Buffer checked_buffer(const void* base, Count count, const Datatype& type,
                             const char* argument) {
  // A negative count or extent has high bits too. Without any, no product can overflow.
  const bool large = ((count | type.size | type.extent) >> 31) != 0;
  if (large || is_special_address(base)) [[unlikely]] {
    check_unusual_buffer(base, count, type, argument);
  }
  return {base, count, type};
}

inline Buffer checked_buffer(const void* base, Count count, MPI_Datatype handle,
                             const char* argument) {
  return checked_buffer(base, count, type_of_items(count, handle, argument), argument);
}

}  // namespace weft
