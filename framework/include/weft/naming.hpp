// Names on which processes agree, and names that nobody can guess.
#pragma once

#include <sys/random.h>

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <weft/error.hpp>

namespace weft {

/// FNV-1a, which gives the same number in every build.
constexpr std::uint64_t stable_hash(std::string_view text) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const char letter : text) {
    hash = (hash ^ static_cast<unsigned char>(letter)) * 0x100000001b3;
  }
  return hash;
}

/// 128 random bits, in hexadecimal.
inline std::string random_token() {
  std::array<std::uint64_t, 2> bits{};
  if (getentropy(bits.data(), sizeof bits) != 0) {
    fail(WEFT_ERR_OTHER, "the system gave no random numbers: {}", system_reason());
  }
  return fmt::format("{:016x}{:016x}", bits[0], bits[1]);
}

}  // namespace weft
