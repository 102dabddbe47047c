// Between Fortran's handles and C's, as MPI_Comm_f2c and MPI_Comm_c2f do it but without a call. A
// Fortran handle is the C handle's number, unless that is the address of a predefined object.
#pragma once

#include <mpi.h>

#include <iterator>

#include "abi/objects.hpp"
#include "adapter/cast.hpp"
#include "family.hpp"

namespace weft::fortran {

template <class Handle>
concept HasObjects = requires {
  Predefined<Handle>::objects;
};

template <class Handle>
Handle handle_of(int number) {
  if constexpr (HasObjects<Handle>) {
    const auto& objects = Predefined<Handle>::objects;
    const auto index = static_cast<unsigned>(number);
    return index < std::size(objects) ? reinterpret_cast<Handle>(objects[index])
                                      : adapter::cast<Handle>(index | abi::made_mark);
  } else {
    return adapter::cast<Handle>(number);
  }
}

/// A handle that only the adapter will see. That takes our number for a predefined one too, which
/// spares it the search for an address.
template <class Handle>
Handle passed_to_adapter(int number) {
  const auto& numbers = Predefined<Handle>::our_numbers;
  const auto index = static_cast<unsigned>(number);
  return adapter::cast<Handle>((index < std::size(numbers) ? numbers[index] : index) |
                               abi::made_mark);
}

template <class Handle>
int number_of(Handle handle) {
  if constexpr (HasObjects<Handle>) {
    if ((adapter::cast<std::uintptr_t>(handle) & abi::made_mark) == 0) {
      const auto& objects = Predefined<Handle>::objects;
      int number = 0;
      while (number < std::ssize(objects) && objects[number] != reinterpret_cast<char*>(handle)) {
        ++number;
      }
      return number;
    }
  }
  return adapter::cast<int>(handle);
}

}  // namespace weft::fortran
