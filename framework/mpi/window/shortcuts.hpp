// Short ways through the commonest one-sided calls, whose checks would cost more than their work:
// those on one dense predefined type. If anything is unusual or wrong, each does nothing and
// returns false, and the call goes its ordinary way.
#pragma once

#include "mpi/operation/operation.hpp"
#include "mpi/window/window.hpp"

namespace weft::shortcuts {

inline Window* usual_window(MPI_Win handle, int rank) {
  Window* window = window_handles.find(handle);
  return window != nullptr && rank >= 0 && rank < window->ranks() ? window : nullptr;
}

inline const Datatype* usual_type(MPI_Datatype handle) {
  const Datatype* type = datatype_handles.find(handle);
  return type != nullptr && type->id != 0 && type->dense != 0 ? type : nullptr;
}

inline bool usual_buffer(const void* base) {
  return base != nullptr && base != MPI_IN_PLACE;
}

/// Where `size` bytes lie in a rank that is open to operations. Null unless they are in its window.
inline void* usual_place(const Window& window, int rank, std::uint64_t displacement,
                         std::uint64_t size) {
  const weft_osc_member& member = window.memory.members()[rank];
  std::uint64_t start = 0;
  if (!window.epochs.admits(rank) ||
      __builtin_mul_overflow(displacement, static_cast<std::uint64_t>(member.displacement_unit),
                             &start) ||
      start > member.size || size > member.size - start) {
    return nullptr;
  }
  return reinterpret_cast<void*>(member.address + start);
}

template <auto entry>
bool transfer(const void* base, int count, MPI_Datatype datatype, int rank, MPI_Aint displacement,
              int target_count, MPI_Datatype target_datatype, MPI_Win win) {
  if (count <= 0 || count != target_count || datatype != target_datatype || !usual_buffer(base)) {
    return false;
  }
  Window* window = usual_window(win, rank);
  const Datatype* type = window != nullptr ? usual_type(datatype) : nullptr;
  void* place =
      type != nullptr ? usual_place(*window, rank, displacement, count * type->size) : nullptr;
  if (place == nullptr) {
    return false;
  }
  const weft_buffer origin{const_cast<void*>(base), count, type};
  const weft_osc_target target{{place, count, type}, rank};
  window->call<entry>(&origin, &target, nullptr);
  return true;
}

inline constexpr auto put = transfer<&weft_osc::put>;
inline constexpr auto get = transfer<&weft_osc::get>;

inline bool fetch_and_op(const void* origin_addr, void* result_addr, MPI_Datatype datatype,
                         int rank, MPI_Aint displacement, MPI_Op op, MPI_Win win) {
  Window* window = usual_window(win, rank);
  if (window == nullptr || !usual_buffer(origin_addr) || !usual_buffer(result_addr)) {
    return false;
  }
  const Datatype* type = usual_type(datatype);
  const Operation* operation = operation_handles.find(op);
  if (type == nullptr || operation == nullptr || !operation->suits(*type)) {
    return false;
  }
  const weft_osc_target target{{usual_place(*window, rank, displacement, type->size), 1, type},
                               rank};
  if (target.buffer.base == nullptr) {
    return false;
  }
  const weft_buffer operand{const_cast<void*>(origin_addr), 1, type};
  const weft_buffer result{result_addr, 1, type};
  const weft_osc_update update{operation, operation->id != WEFT_OP_NO_OP ? &operand : nullptr,
                               &result, nullptr};
  window->call<&weft_osc::update>(&update, &target, nullptr);
  return true;
}

}  // namespace weft::shortcuts
