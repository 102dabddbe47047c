// A library's thread allocates before any code of ours can run on it, so a hook in the sanitizer's
// allocator has to recognise it.
#include "runtime/checkers/leak_excuses.hpp"

#include <cstring>
#include <weft/library_start.hpp>

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
#pragma GCC visibility push(default)
extern "C" {
[[gnu::weak]] void __lsan_disable();
[[gnu::weak]] void __lsan_enable();
[[gnu::weak]] void __lsan_ignore_object(const void* block);
[[gnu::weak]] int __sanitizer_install_malloc_and_free_hooks(
    void (*on_allocation)(const volatile void*, std::size_t),
    void (*on_free)(const volatile void*));
}
#pragma GCC visibility pop
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace weft {
namespace {

/// Asking takes a system call, so a thread that is not a library's is soon asked no more. One
/// answer would not do: a sanitizer blocks all signals while it sets up a thread.
[[gnu::tls_model("initial-exec")]] constinit thread_local int doubts_about_thread = 32;

bool has_library_signals() {
  sigset_t mask;
  pthread_sigmask(SIG_SETMASK, nullptr, &mask);
  std::uint64_t blocked = 0;
  std::memcpy(&blocked, &mask, sizeof blocked);
  return LibrarySignals::marks_library_thread(blocked);
}

void excuse_if_librarys(const volatile void* block, std::size_t /*size*/) {
  if (doubts_about_thread == 0) {
    return;
  }
  if (has_library_signals()) {
    __lsan_ignore_object(const_cast<const void*>(block));
  } else {
    --doubts_about_thread;
  }
}

}  // namespace

bool excuse_library_threads() {
  if (__lsan_ignore_object == nullptr || __sanitizer_install_malloc_and_free_hooks == nullptr) {
    return false;
  }
  [[maybe_unused]] static const int hooks =
      __sanitizer_install_malloc_and_free_hooks(excuse_if_librarys, [](const volatile void*) {});
  return true;
}

LeakExcuse::LeakExcuse() {
  if (__lsan_disable != nullptr) {
    __lsan_disable();
  }
}

LeakExcuse::~LeakExcuse() {
  if (__lsan_enable != nullptr) {
    __lsan_enable();
  }
}

}  // namespace weft
