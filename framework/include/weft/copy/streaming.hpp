// Copying with stores that go past the caches, straight to memory. A reader on a distant core then
// fetches the data from there, which can be twice as quick as fetching it from the writer's cache.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>

#if defined(__x86_64__)
#include <emmintrin.h>
#endif

namespace weft {

/// As memcpy. A later release store is not seen before the data.
inline void copy_streaming(void* destination, const void* source, std::size_t size) {
#if defined(__x86_64__)
  constexpr std::size_t line = 64;
  auto* to = static_cast<std::byte*>(destination);
  const auto* from = static_cast<const std::byte*>(source);
  // Only whole lines are streamed: memory takes a part of one far more slowly.
  std::size_t done = std::min(size, -reinterpret_cast<std::uintptr_t>(to) % line);
  std::memcpy(to, from, done);
  for (; size - done >= line; done += line) {
    for (std::size_t part = 0; part < line; part += sizeof(__m128i)) {
      _mm_stream_si128(reinterpret_cast<__m128i*>(to + done + part),
                       _mm_loadu_si128(reinterpret_cast<const __m128i*>(from + done + part)));
    }
  }
  std::memcpy(to + done, from + done, size - done);
  _mm_sfence();
#else
  std::memcpy(destination, source, size);
#endif
}

}  // namespace weft
