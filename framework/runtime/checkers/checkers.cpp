// A sanitizer's functions are weak symbols, which its run-time library defines. valgrind's are
// client requests, which do nothing without it.
#include "runtime/checkers/checkers.hpp"

#include <unistd.h>
#include <valgrind/memcheck.h>

#include <algorithm>
#include <array>
#include <string>
#include <weft/thread_storage.hpp>

#include "runtime/checkers/leak_excuses.hpp"
#include "runtime/checkers/thread_order.hpp"
#include "support/prefix.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
#pragma GCC visibility push(default)
extern "C" {
[[gnu::weak]] void* __asan_region_is_poisoned(void* base, std::size_t size);
[[gnu::weak]] void __asan_poison_memory_region(const volatile void* base, std::size_t size);
[[gnu::weak]] void __asan_unpoison_memory_region(const volatile void* base, std::size_t size);
// These return only under halt_on_error=0.
[[gnu::weak]] void __asan_report_load_n_noabort(void* address, std::intptr_t size);
[[gnu::weak]] void __asan_report_store_n_noabort(void* address, std::intptr_t size);
}
#pragma GCC visibility pop
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace weft {
namespace {

constinit bool memcheck_found = false;

/// valgrind's other tools, such as callgrind, leave this request unanswered.
bool memcheck_answers() {
  const char byte = 0;
  char bits = 0;
  return VALGRIND_GET_VBITS(&byte, &bits, 1) == 1;
}

/// valgrind would end the process over a file that it cannot read.
void give_suppressions_to_valgrind() {
  const std::string path = installation_prefix() + "/lib/weft/valgrind.supp";
  if (access(path.c_str(), R_OK) == 0) {
    const std::string option = "--suppressions=" + path;
    VALGRIND_CLO_CHANGE(option.c_str());
  }
}

void* first_poisoned(weft_run memory) {
  return __asan_region_is_poisoned != nullptr ? __asan_region_is_poisoned(memory.base, memory.size)
                                              : nullptr;
}

template <class Action>
void in_pieces(weft_run memory, std::size_t longest, Action action) {
  for (std::size_t offset = 0; offset < memory.size; offset += longest) {
    action(static_cast<char*>(memory.base) + offset, std::min(longest, memory.size - offset));
  }
}

/// Under mpirun's auditor the loader allocates the thread-local storage of every library, so this
/// cannot wait for MPI_Init.
[[gnu::constructor]] void prepare_for_address_sanitizer() {
  if (__asan_region_is_poisoned != nullptr) {
    keep_sanitizer_from_thread_storage();
  }
}

/// valgrind prints a warning for a change of more than 256 MiB.
constexpr std::size_t longest_quiet_change = std::size_t{128} << 20U;

}  // namespace

void find_checker() {
  if (memcheck_answers() && !memcheck_found) {
    memcheck_found = true;
    give_suppressions_to_valgrind();
  }
  races_are_sought = WEFT_IS_SANITIZED == 0 && __tsan_acquire != nullptr;
  const bool leaks_are_sought = excuse_library_threads();
  checker_found = WEFT_IS_SANITIZED == 0 &&
                  (memcheck_found || leaks_are_sought || __asan_region_is_poisoned != nullptr);
}

bool is_addressable(weft_run memory) {
  VALGRIND_DISABLE_ERROR_REPORTING;
  const bool has_fault = VALGRIND_CHECK_MEM_IS_ADDRESSABLE(memory.base, memory.size) != 0;
  VALGRIND_ENABLE_ERROR_REPORTING;
  return !has_fault && first_poisoned(memory) == nullptr;
}

void require_addressable(weft_run memory, Touch touch) {
  VALGRIND_CHECK_MEM_IS_ADDRESSABLE(memory.base, memory.size);
  if (void* const fault = first_poisoned(memory)) {
    const auto report =
        touch == Touch::read ? __asan_report_load_n_noabort : __asan_report_store_n_noabort;
    report(fault, static_cast<std::intptr_t>(memory.size));
  }
}

void forbid_access(weft_run memory) {
  in_pieces(memory, longest_quiet_change,
            [](char* base, std::size_t size) { VALGRIND_MAKE_MEM_NOACCESS(base, size); });
  if (__asan_poison_memory_region != nullptr) {
    __asan_poison_memory_region(memory.base, memory.size);
  }
}

void allow_access(weft_run memory) {
  in_pieces(memory, longest_quiet_change,
            [](char* base, std::size_t size) { VALGRIND_MAKE_MEM_DEFINED(base, size); });
  if (__asan_unpoison_memory_region != nullptr) {
    __asan_unpoison_memory_region(memory.base, memory.size);
  }
}

bool tracks_definedness() {
  return memcheck_found;
}

void mark_defined(weft_run memory) {
  VALGRIND_MAKE_MEM_DEFINED_IF_ADDRESSABLE(memory.base, memory.size);
}

void Veil::cover(weft_run memory) {
  std::array<unsigned char, 4096> bits{};
  in_pieces(memory, bits.size(), [&](char* base, std::size_t size) {
    if (VALGRIND_GET_VBITS(base, bits.data(), size) == 1 &&
        std::any_of(bits.data(), bits.data() + size, [](auto byte) { return byte != 0; })) {
      covered_.push_back({base, {bits.data(), bits.data() + size}});
      mark_defined({base, size});
    }
  });
}

Veil::~Veil() {
  for (const Covered& piece : covered_) {
    static_cast<void>(
        VALGRIND_SET_VBITS(piece.base, piece.undefined_bits.data(), piece.undefined_bits.size()));
  }
}

}  // namespace weft
