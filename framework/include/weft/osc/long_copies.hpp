// Puts and gets of any length, on memory that this process can load and store.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <memory>
#include <unordered_map>
#include <weft/copy/engine.hpp>
#include <weft/osc/local.hpp>

namespace weft {

/// For a component's counter.
[[gnu::visibility("hidden")]] inline constinit std::uint64_t streamed_puts = 0;
inline constexpr weft_counter streamed_puts_counter{
    "streamed_puts", WEFT_COUNTER_EVENTS, "Puts into mapped memory that went past the caches",
    &streamed_puts};

/// One for each window.
class LongCopies {
 public:
  void put(const weft_buffer& origin, const weft_buffer& view, int rank) {
    if (is_long_and_apart(origin, view)) {
      put_run(start_of(view), start_of(origin), packed_size(origin), rank);
    } else {
      copy_locally(origin, view);
    }
  }

  void get(const weft_buffer& view, const weft_buffer& origin) {
    if (is_long_and_apart(view, origin)) {
      copy_cached(start_of(origin), start_of(view), packed_size(view));
    } else {
      copy_locally(view, origin);
    }
  }

 private:
  static constexpr std::size_t shortest = std::size_t{8} << 10U;
  /// Beyond this, what a cache holds is too small a part to matter.
  static constexpr std::size_t longest_turned = std::size_t{16} << 20U;
  static constexpr std::size_t size_classes = 12;

  static bool is_long_and_apart(const weft_buffer& from, const weft_buffer& to) {
    const auto size = static_cast<std::size_t>(packed_size(from));
    const std::uintptr_t distance = reinterpret_cast<std::uintptr_t>(start_of(to)) -
                                    reinterpret_cast<std::uintptr_t>(start_of(from));
    return size >= shortest && from.type->dense != 0 && to.type->dense != 0 &&
           std::min(distance, -distance) >= size;
  }

  /// A put is timed as a whole, unlike a ring's frames: its pieces lie in different caches, and a
  /// trial on some of them would say little of the rest.
  [[gnu::noinline]] void put_run(std::byte* to, const std::byte* from, std::size_t size, int rank) {
    const std::size_t size_class = std::bit_width(size / (2 * shortest));
    Contest<Stores, 16>& contest = contests_[rank][std::min(size_class, size_classes - 1)];
    const auto [stores, timed] = contest.next();
    const std::int64_t start = timed ? contest_clock() : 0;
    if (stores == Stores::streaming) {
      copy_streaming(to, from, size);
      ++streamed_puts;
    } else {
      copy_cached(to, from, size);
    }
    if (timed) {
      const float cost = static_cast<float>(contest_clock() - start + 1) / static_cast<float>(size);
      contest.note(stores, stores == Stores::streaming ? cost * streaming_handicap : cost);
    }
  }

  /// Every other copy takes its pieces from the last to the first. It then starts with what the
  /// previous copy, or the loop that filled the buffer, has left in the nearest cache.
  [[gnu::noinline]] void copy_cached(std::byte* to, const std::byte* from, std::size_t size) {
    const std::size_t piece = std::clamp<std::size_t>(std::bit_floor(size / 4), 16 << 10, 64 << 10);
    backwards_ = !backwards_;
    if (backwards_ && size <= longest_turned) {
      for (; size >= 2 * piece; size -= piece) {
        std::memcpy(to + size - piece, from + size - piece, piece);
      }
    }
    std::memcpy(to, from, size);
  }

  /// The target will wait for memory, which the origin does not see.
  static constexpr float streaming_handicap = 1.15F;

  /// By rank.
  std::unordered_map<int, std::array<Contest<Stores, 16>, size_classes>> contests_;
  bool backwards_ = false;
};

}  // namespace weft
