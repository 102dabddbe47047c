// What lies at an address of code, and who called it. Nothing here allocates, or waits for a thread
// that is loading a library.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace weft {

/// The program, or a library. It is valid until that is unloaded.
struct LoadedModule {
  /// As the loader has it: perhaps relative, and empty for the program.
  const char* path = "";
  std::string_view build_id;
  /// What was added to the addresses in its file.
  std::uintptr_t bias = 0;

  /// Whether it is a library of Fortran, C++ or another ABI, which only passes calls on to us.
  bool is_adapter() const;
  bool is_mpi4py() const;
};

std::optional<LoadedModule> module_at(const void* address);
/// How many libraries have been unloaded so far.
std::uint32_t count_unloads();

struct Caller {
  const void* address;
  /// The word of the stack that holds it, or null if none does.
  const void* const* slot;
};

/// Unwinds this thread to the function that `address` returns into, and says where that returns to.
/// `frame` is a part of the stack below that function's. It takes microseconds.
std::optional<Caller> caller_beyond(const void* address, const void* frame);

}  // namespace weft
