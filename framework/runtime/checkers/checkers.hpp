// The memory checkers that a program may run under: valgrind's memcheck, AddressSanitizer and
// LeakSanitizer. None of them sees what another process writes, and the sanitizers do not see our
// own loads and stores either, so they have to be told. Any thread may call these functions.
#pragma once

#include <weft/base.h>

#include <cstdint>
#include <vector>

namespace weft {

/// Written once, by `find_checker`.
inline constinit bool checker_found = false;

/// Whether the program's buffers are to be shown to a checker. Never in a library that was itself
/// built with a sanitizer, which is there to test the ordinary paths.
inline bool under_checker() {
  return checker_found;
}

/// Comes before any other library is started.
void find_checker();

enum class Touch : std::uint8_t { read, write };

bool is_addressable(weft_run memory);
/// Has the checker report the first byte that the program does not own. A sanitizer then ends the
/// process, and valgrind goes on.
void require_addressable(weft_run memory, Touch touch);

/// Takes memory from the program, and gives it back as initialised.
void forbid_access(weft_run memory);
void allow_access(weft_run memory);

/// Whether the checker knows which bits are initialised. If not, all that follows does nothing.
bool tracks_definedness();
/// Bytes that the program does not own stay as they are.
void mark_defined(weft_run memory);

/// Memory counts as initialised from `cover` until this is destroyed. valgrind would otherwise
/// follow padding into shared memory, and go on calling those bytes uninitialised after another
/// process has written them.
class Veil {
 public:
  Veil() = default;
  Veil(const Veil&) = delete;
  Veil& operator=(const Veil&) = delete;
  ~Veil();

  void cover(weft_run memory);

 private:
  struct Covered {
    void* base;
    std::vector<unsigned char> undefined_bits;
  };

  std::vector<Covered> covered_;
};

}  // namespace weft
