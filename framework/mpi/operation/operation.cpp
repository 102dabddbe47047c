// The predefined operations, and applying any operation to buffers of any layout.
#include "mpi/operation/operation.hpp"

#include <algorithm>
#include <array>
#include <climits>
#include <optional>

#include "mpi/operation/data_services.hpp"
#include "mpi/operation/kernels.hpp"
#include "mpi/operation/lifecycle.hpp"
#include "runtime/progress/gate.hpp"

namespace weft {
namespace {

struct PredefinedOperation {
  MPI_Op handle;
  const char* name;
};

/// By id.
const PredefinedOperation operation_table[WEFT_OP_COUNT] = {{MPI_OP_NULL, "a user's operation"},
                                                            {MPI_SUM, "MPI_SUM"},
                                                            {MPI_PROD, "MPI_PROD"},
                                                            {MPI_MIN, "MPI_MIN"},
                                                            {MPI_MAX, "MPI_MAX"},
                                                            {MPI_BAND, "MPI_BAND"},
                                                            {MPI_BOR, "MPI_BOR"},
                                                            {MPI_BXOR, "MPI_BXOR"},
                                                            {MPI_LAND, "MPI_LAND"},
                                                            {MPI_LOR, "MPI_LOR"},
                                                            {MPI_LXOR, "MPI_LXOR"},
                                                            {MPI_MINLOC, "MPI_MINLOC"},
                                                            {MPI_MAXLOC, "MPI_MAXLOC"},
                                                            {MPI_REPLACE, "MPI_REPLACE"},
                                                            {MPI_NO_OP, "MPI_NO_OP"}};

/// By the ids of an element and an operation; filled in as they are first used.
constinit std::array<std::array<weft_kernel, WEFT_OP_COUNT>, 256> chosen_kernels{};

/// For pairs with padding, which the kernels take only as arrays: reduces a stretch at a time.
void reduce_by_staging(weft_kernel kernel, const Buffer& from, const Buffer& to, Count offset) {
  const Layout& element = Datatype::of(*to.layout->element);
  constexpr Count room = 4096;
  std::array<std::byte, room> packed;
  std::array<std::byte, room> left;
  std::array<std::byte, room> right;
  const Count stretch = room / element.extent * element.size;
  for (Count done = 0; done < from.size(); done += stretch) {
    const std::span<std::byte> part(packed.data(), std::min(stretch, from.size() - done));
    const Count count = std::ssize(part) / element.size;
    pack(from, done, part);
    unpack({left.data(), count, element}, 0, part);
    pack(to, offset + done, part);
    unpack({right.data(), count, element}, 0, part);
    kernel(left.data(), right.data(), right.data(), count);
    pack({right.data(), count, element}, 0, part);
    unpack(to, offset + done, part);
  }
}

}  // namespace

Operation::Operation(weft_operation_id predefined_id)
    : weft_operation{predefined_id < WEFT_OP_REPLACE ? 1 : 0, 0, predefined_id} {}

Operation::Operation(MPI_User_function* function, MPI_User_function_c* large_function,
                     bool commutes)
    : weft_operation{commutes ? 1 : 0, 1, WEFT_OP_USER},
      function_(function),
      large_function_(large_function) {}

const Operation* Operation::with_id(int number) {
  return number > WEFT_OP_USER && number < WEFT_OP_COUNT
             ? operation_handles.find(operation_table[number].handle)
             : nullptr;
}

void Operation::refuse(const Layout& type, bool accumulating) const {
  const char* name = operation_table[id].name;
  if (accumulating && user_defined != 0) {
    fail(MPI_ERR_OP, "one-sided calls take only predefined operations, not one from MPI_Op_create");
  }
  if (!accumulating && id >= WEFT_OP_REPLACE) {
    fail(MPI_ERR_OP, "{} is only for one-sided calls", name);
  }
  if (type.element == nullptr) {
    fail(MPI_ERR_OP, "{} needs elements of one predefined type, but {} mixes several", name,
         Datatype::of(type).label());
  }
  fail(MPI_ERR_OP, "{} is not defined for {}", name, Datatype::of(*type.element).label());
}

weft_kernel Operation::kernel(const weft_datatype& type) const {
  if (type.element == nullptr) {
    return nullptr;
  }
  weft_kernel& chosen = chosen_kernels[type.element->id][id];
  if (chosen == nullptr && suits(Datatype::of(*type.element))) [[unlikely]] {
    chosen = choose_kernel(id, Datatype::of(*type.element));
  }
  return chosen;
}

void Operation::reduce(const Buffer& from, const Buffer& to) const {
  if (user_defined != 0) {
    call_user_function(from, to, Gate::kept);
  } else if (id == WEFT_OP_REPLACE) {
    copy(from, to);
  } else if (id != WEFT_OP_NO_OP) {
    reduce_at(from, to, 0);
  }
}

void Operation::reduce_openly(const Buffer& from, const Buffer& to) const {
  user_defined != 0 ? call_user_function(from, to, Gate::open) : reduce(from, to);
}

void Operation::reduce_packed(std::span<const std::byte> packed, const Buffer& to,
                              Count offset) const {
  if (id == WEFT_OP_REPLACE) {
    unpack(to, offset, packed);
  } else if (id != WEFT_OP_NO_OP) {
    reduce_at({packed.data(), std::ssize(packed), Datatype::byte()}, to, offset);
  }
}

void Operation::reduce_at(const Buffer& from, const Buffer& to, Count offset) const {
  const Count size = from.size();
  if (size == 0) {
    return;
  }
  if (size > to.size() - offset) [[unlikely]] {
    fail(MPI_ERR_TRUNCATE, "{} bytes cannot be reduced into {} bytes", size, to.size() - offset);
  }
  const weft_kernel apply = kernel(*to.layout);
  if (apply == nullptr) [[unlikely]] {
    fail(MPI_ERR_OP, "{} is not defined for the elements of this datatype",
         operation_table[id].name);
  }
  const weft_datatype& element = *to.layout->element;
  if (from.layout == &element && to.layout == &element && offset == 0) {
    apply(from.base, to.base, to.base, from.count);
  } else if (element.dense == 0) {
    reduce_by_staging(apply, from, to, offset);
  } else if (from.dense() && to.dense()) {
    // The size of a dense element is a power of two.
    apply(from.start(), to.start() + offset, to.start() + offset,
          size >> __builtin_ctzll(element.size));
  } else {
    const weft_buffer plain_from = from.plain();
    const weft_buffer plain_to = to.plain();
    dt_component().reduce(apply, &plain_from, &plain_to, offset);
  }
}

void Operation::call_user_function(const Buffer& from, const Buffer& to, Gate gate) const {
  if (to.count == 0) {
    return;
  }
  // The function needs a handle even if the program has freed its own, and may free either object.
  const Ref<const Operation> alive(this);
  const Publication type(const_cast<Datatype*>(&Datatype::of(*to.layout)));
  std::optional<Outside> outside;
  if (gate == Gate::open) {
    outside.emplace(Pause::users_function);
  }
  const Count most = large_function_ != nullptr ? to.count : INT_MAX;
  for (Count done = 0; done < to.count; done += most) {
    const auto advanced = [&](const void* base) {
      return reinterpret_cast<void*>(reinterpret_cast<std::intptr_t>(base) +
                                     done * to.layout->extent);
    };
    MPI_Datatype handle = type.handle();
    MPI_Count length = std::min(most, to.count - done);
    if (large_function_ != nullptr) {
      large_function_(advanced(from.base), advanced(to.base), &length, &handle);
    } else {
      auto narrow_length = static_cast<int>(length);
      function_(advanced(from.base), advanced(to.base), &narrow_length, &handle);
    }
  }
}

void start_operations() {
  for (int id = WEFT_OP_SUM; id < WEFT_OP_COUNT; ++id) {
    auto* operation = new Operation(static_cast<weft_operation_id>(id));
    operation->retain();
    operation_handles.predefine(operation_table[id].handle, operation);
  }
}

void stop_operations() {
  for (const MPI_Op handle : operation_handles.live()) {
    const Operation* operation = operation_handles.find(handle);
    operation_handles.remove(handle);
    operation->release();
  }
  for (int id = WEFT_OP_SUM; id < WEFT_OP_COUNT; ++id) {
    if (const Operation* operation = Operation::with_id(id)) {
      operation_handles.predefine(operation_table[id].handle, nullptr);
      operation->release();
    }
  }
  chosen_kernels = {};
}

}  // namespace weft
