// Reduction operations, predefined and the user's, and applying them to buffers.
#pragma once

#include <mpi.h>

#include <span>

#include "mpi/datatype/datatype.hpp"

namespace weft {

class Operation : public weft_operation, public Counted {
 public:
  explicit Operation(weft_operation_id predefined_id);
  /// One of the two functions is given.
  Operation(MPI_User_function* function, MPI_User_function_c* large_function, bool commutes);

  static Operation& from(MPI_Op handle, const char* argument = nullptr);
  /// Null unless `number` is the id of a predefined operation.
  static const Operation* with_id(int number);

  /// Whether this is a predefined operation that applies to `type`.
  bool suits(const Layout& type) const { return ((Datatype::of(type).operations >> id) & 1U) != 0; }
  /// MPI_ERR_OP unless a collective or MPI_Reduce_local may apply this to `type`.
  void require_reduction(const Layout& type) const {
    if (user_defined == 0 && (id >= WEFT_OP_REPLACE || !suits(type))) [[unlikely]] {
      refuse(type, false);
    }
  }
  /// MPI_ERR_OP unless an accumulate may. That rules out a user's operation.
  void require_accumulate(const Layout& type) const {
    if (!suits(type)) [[unlikely]] {
      refuse(type, true);
    }
  }

  /// As the data services of the same names.
  weft_kernel kernel(const weft_datatype& type) const;
  void reduce(const Buffer& from, const Buffer& to) const;
  void reduce_openly(const Buffer& from, const Buffer& to) const;
  void reduce_packed(std::span<const std::byte> packed, const Buffer& to, Count offset) const;

 private:
  [[noreturn, gnu::cold]] void refuse(const Layout& type, bool accumulating) const;
  void reduce_at(const Buffer& from, const Buffer& to, Count offset) const;
  enum class Gate { kept, open };
  void call_user_function(const Buffer& from, const Buffer& to, Gate gate) const;

  MPI_User_function* function_ = nullptr;
  MPI_User_function_c* large_function_ = nullptr;
};

inline constinit HandleTable<Operation, MPI_Op> operation_handles{HandleKind::operation};

inline Operation& Operation::from(MPI_Op handle, const char* argument) {
  return find_or_fail(operation_handles, HandleKind::operation, handle, argument);
}

inline MPI_Op publish(const Ref<Operation>& operation) {
  const MPI_Op handle = operation_handles.add(operation.get());
  operation->retain();
  return handle;
}

}  // namespace weft
