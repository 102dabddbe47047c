// Setting and reading the stripes of a file on Lustre. These make system calls.
#pragma once

#include <fcntl.h>

#include <cstdint>
#include <optional>

#include "settings.hpp"

namespace weft::posix {

/// `kind` is a file system's `f_type`.
constexpr bool is_lustre(std::uint32_t kind) {
  return kind == 0x0BD00BD0;
}

/// With these flags of `open`, a new file gets no stripes yet.
inline constexpr int delay_stripes = O_NOCTTY | O_ASYNC;

constexpr bool is_stripe_size(std::int64_t bytes) {
  return bytes > 0 && bytes <= UINT32_MAX && bytes % (64 << 10) == 0;
}

/// -1 stands for all the targets that there are.
constexpr bool is_stripe_count(std::int64_t count) {
  return count == -1 || (count > 0 && count <= 2000);
}

/// For a file that has none yet. 0 leaves either to the folder's default. If Lustre refuses, the
/// file gets the default when it is next opened for writing.
void set_stripes(int descriptor, std::int64_t size, std::int64_t count);
/// Where the stripes change along the file, those of its last part.
std::optional<Storage> stripes_of(int descriptor);

}  // namespace weft::posix
