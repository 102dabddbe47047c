// The kernels for AVX2, whose masks and permutations work on units of four bytes.
#include <immintrin.h>

#include "../block_kernels.hpp"
#include "../window.hpp"

namespace weft::dt {
namespace {

constexpr Count width = 32;

/// Moves each bit to the top of its lane.
__m256i lane_mask(std::uint64_t bits) {
  return _mm256_sllv_epi32(_mm256_set1_epi32(static_cast<int>(bits)),
                           _mm256_setr_epi32(31, 30, 29, 28, 27, 26, 25, 24));
}

template <Direction Way>
Count move_permuted(const Pattern& pattern, const Places& places, Address packed) {
  // AMD's masked stores are microcoded.
  if (Way == unpacking && __builtin_cpu_is("amd")) {
    return 0;
  }
  const Window window = fit_window(pattern, places, Way, width, 4);
  if (window.repeats == 0) {
    return 0;
  }
  const __m256i sources = _mm256_cvtepu8_epi32(_mm_loadu_si64(window.sources));
  const __m256i load_mask = lane_mask(window.load_mask);
  if (Way == packing) {
    // A whole register is stored, so it stops where enough packed bytes follow to take the excess.
    Places leading = places;
    leading.count -= (width - 1) / pattern.size;
    return move_windows<Way>(window, pattern, leading, packed, [=](void* to, const void* from) {
      const __m256i loaded = _mm256_maskload_epi32(static_cast<const int*>(from), load_mask);
      _mm256_storeu_si256(static_cast<__m256i*>(to), _mm256_permutevar8x32_epi32(loaded, sources));
    });
  }
  const __m256i store_mask = lane_mask(window.store_mask);
  return move_windows<Way>(window, pattern, places, packed, [=](void* to, const void* from) {
    const __m256i loaded = _mm256_maskload_epi32(static_cast<const int*>(from), load_mask);
    _mm256_maskstore_epi32(static_cast<int*>(to), store_mask,
                           _mm256_permutevar8x32_epi32(loaded, sources));
  });
}

}  // namespace

constinit const Kernels avx2_kernels =
    vector_kernels<width>(move_permuted<packing>, move_permuted<unpacking>);

}  // namespace weft::dt
