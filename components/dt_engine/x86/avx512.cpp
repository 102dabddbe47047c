// The kernels for AVX-512 (F, BW, DQ and VL), whose masks work on single bytes.
#include <immintrin.h>

#include "../block_kernels.hpp"
#include "../window.hpp"

namespace weft::dt {
namespace {

constexpr Count width = 64;

/// A block of any size. A short one takes no branch on its size.
struct MaskedBlock {
  static void copy(Address to, Address from, Count size) {
    if (size <= width) {
      const __mmask64 mask = _bzhi_u64(~std::uint64_t{0}, size);
      _mm512_mask_storeu_epi8(reinterpret_cast<void*>(to), mask,
                              _mm512_maskz_loadu_epi8(mask, reinterpret_cast<const void*>(from)));
    } else if (size <= 16 * width) {
      LongBlock<width>::copy(to, from, size);
    } else {
      LibraryBlock::copy(to, from, size);
    }
  }
};

/// Permutes bytes without VBMI. The word that holds each even byte is brought into place, and then
/// the right half of it is picked; and likewise for the odd bytes.
class BytePermutation {
 public:
  explicit BytePermutation(__m512i sources)
      : even_words_(_mm512_srli_epi16(sources, 1)), odd_words_(_mm512_srli_epi16(sources, 9)) {
    const __m512i own_word = _mm512_set4_epi32(0x0E0E0C0C, 0x0A0A0808, 0x06060404, 0x02020000);
    halves_ = _mm512_or_si512(own_word, _mm512_and_si512(sources, _mm512_set1_epi8(1)));
  }

  __m512i operator()(__m512i bytes) const {
    constexpr __mmask64 odd_bytes = 0xAAAAAAAAAAAAAAAA;
    const __m512i even = _mm512_shuffle_epi8(_mm512_permutexvar_epi16(even_words_, bytes), halves_);
    return _mm512_mask_shuffle_epi8(even, odd_bytes, _mm512_permutexvar_epi16(odd_words_, bytes),
                                    halves_);
  }

 private:
  __m512i even_words_;
  __m512i odd_words_;
  __m512i halves_;
};

template <Direction Way>
Count move_permuted(const Pattern& pattern, const Places& places, Address packed) {
  const Window window = fit_window(pattern, places, Way, width, 1);
  if (window.repeats == 0) {
    return 0;
  }
  const std::uint64_t load = window.load_mask;
  const std::uint64_t store = window.store_mask;
  if (window.unit == 4) {
    const __m512i sources = _mm512_maskz_cvtepu8_epi32(store, _mm_loadu_epi8(window.sources));
    return move_windows<Way>(window, pattern, places, packed, [=](void* to, const void* from) {
      _mm512_mask_storeu_epi32(
          to, store,
          _mm512_maskz_permutexvar_epi32(store, sources, _mm512_maskz_loadu_epi32(load, from)));
    });
  }
  if (window.unit == 2) {
    const __m512i sources = _mm512_cvtepu8_epi16(_mm256_loadu_epi8(window.sources));
    return move_windows<Way>(window, pattern, places, packed, [=](void* to, const void* from) {
      _mm512_mask_storeu_epi16(
          to, store, _mm512_permutexvar_epi16(sources, _mm512_maskz_loadu_epi16(load, from)));
    });
  }
  const BytePermutation permute(_mm512_loadu_si512(window.sources));
  return move_windows<Way>(window, pattern, places, packed, [=](void* to, const void* from) {
    _mm512_mask_storeu_epi8(to, store, permute(_mm512_maskz_loadu_epi8(load, from)));
  });
}

}  // namespace

constinit const Kernels avx512_kernels =
    vector_kernels<width, MaskedBlock>(move_permuted<packing>, move_permuted<unpacking>);

}  // namespace weft::dt
