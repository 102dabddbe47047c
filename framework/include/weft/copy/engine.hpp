// The copy engine. Data can pass between two processes of a node in three ways: by two copies
// through shared memory, the first of them with cached stores or with streaming ones, or by a
// single copy. Each is at times three times as quick as another, so the engine chooses by what it
// observes. Keep one of each chooser for each pair of processes, or group that shares a buffer.
#pragma once

#include <weft/base.h>

#include <bit>
#include <optional>
#include <span>
#include <utility>
#include <weft/copy/contest.hpp>
#include <weft/copy/streaming.hpp>

namespace weft {

enum class Stores : std::uint8_t { cached, streaming };

/// Copies into memory that another core reads. The writer's own time is enough to go by: a cached
/// store is slow just when the reader is far away, and then so is the reader's load.
class StoreChooser {
 public:
  /// Anything shorter is always cached.
  static constexpr std::size_t shortest = 4096;

  StoreChooser() = default;
  explicit StoreChooser(std::optional<Stores> forced) : forced_(forced) {}

  /// As memcpy, and a later release store is not seen before the data. Returns how many of the
  /// bytes were streamed.
  std::size_t copy(void* destination, const void* source, std::size_t size) {
    auto* to = static_cast<std::byte*>(destination);
    const auto* from = static_cast<const std::byte*>(source);
    if (size < shortest) {
      std::memcpy(to, from, size);
      return 0;
    }
    std::size_t streamed = 0;
    for (; size > 2 * piece; size -= piece, to += piece, from += piece) {
      streamed += copy_piece(to, from, piece);
    }
    return streamed + copy_piece(to, from, size);
  }

 private:
  using StoreContest = Contest<Stores, 32>;

  static constexpr std::size_t piece = std::size_t{64} << 10;
  /// The reader of streamed data waits for memory, which the writer does not see.
  static constexpr float streaming_handicap = 1.15F;

  std::size_t copy_piece(std::byte* to, const std::byte* from, std::size_t size) {
    StoreContest& contest = by_size_[std::bit_width(std::min(size, piece) / (2 * shortest))];
    const auto [stores, timed] = forced_ ? StoreContest::Turn{*forced_, false} : contest.next();
    const std::int64_t start = timed ? contest_clock() : 0;
    if (stores == Stores::streaming) {
      copy_streaming(to, from, size);
    } else {
      std::memcpy(to, from, size);
    }
    if (timed) {
      const float cost = static_cast<float>(contest_clock() - start + 1) / static_cast<float>(size);
      contest.note(stores, stores == Stores::streaming ? cost * streaming_handicap : cost);
    }
    return stores == Stores::streaming ? size : 0;
  }

  std::array<StoreContest, std::bit_width(piece / shortest)> by_size_{};
  std::optional<Stores> forced_;
};

enum class Copies : std::uint8_t { two, single };

/// Chooses between two copies and a single one, for the sender of a long message.
///
/// Data that has not changed since it was last sent is still in the reader's cache, where a single
/// copy finds it. Freshly written data is another matter, so the two kinds have separate contests.
class CopyChooser {
 public:
  struct Choice {
    Copies copies = Copies::single;
    /// If so, pass it to `note`.
    bool timed = false;
    bool fresh = false;
    std::uint64_t size = 0;
  };

  CopyChooser() { contests_[1].fill(CopyContest(fresh_first_rest)); }

  /// `size` is the sum of the runs, none of which is empty.
  Choice choose(std::span<const weft_run> runs, std::uint64_t size) {
    const bool fresh = looks_fresh(runs);
    const auto [copies, timed] = contest_for(fresh, size).next();
    return {copies, timed, fresh, size};
  }

  /// `nanoseconds` is the time that both sides together spent copying.
  void note(const Choice& choice, std::int64_t nanoseconds) {
    const float cost = static_cast<float>(nanoseconds) / static_cast<float>(choice.size);
    contest_for(choice.fresh, choice.size)
        .note(choice.copies,
              choice.fresh && choice.copies == Copies::single ? cost * fresh_handicap : cost);
  }

 private:
  using CopyContest = Contest<Copies, 8>;

  /// A single copy leaves the program's buffers in the other core's cache. A program that writes
  /// them again pays to get them back, outside any time that we can take.
  static constexpr float fresh_handicap = 1.5F;
  static constexpr int fresh_first_rest = 128;
  static constexpr int size_classes = 10;
  static constexpr std::uint64_t first_class = std::uint64_t{16} << 10;
  static constexpr int sampled_bytes = 16;

  CopyContest& contest_for(bool fresh, std::uint64_t size) {
    const auto size_class = static_cast<int>(std::bit_width(size / first_class));
    return contests_[fresh ? 1 : 0][std::min(size_class, size_classes - 1)];
  }

  /// A guess, from a few bytes, which only ever costs time when it is wrong.
  bool looks_fresh(std::span<const weft_run> runs) {
    constexpr std::uint64_t scramble = 0x9E3779B97F4A7C15;
    const weft_run& run = runs[runs.size() / 2];
    const std::uint64_t place = reinterpret_cast<std::uintptr_t>(run.base) * scramble;
    std::uint64_t digest = place;
    for (std::size_t fifth = 1; fifth < 5 && run.size >= 5 * sampled_bytes; ++fifth) {
      std::array<std::uint64_t, sampled_bytes / 8> words;
      std::memcpy(words.data(), static_cast<const std::byte*>(run.base) + run.size / 5 * fifth,
                  sampled_bytes);
      digest = std::rotl((digest + words[0]) * scramble + words[1], 29) * scramble;
    }
    const auto print = static_cast<std::uint16_t>(digest >> 48);
    return std::exchange(prints_[(place >> 40) % prints_.size()], print) != print;
  }

  /// For unchanged data, and for fresh.
  std::array<std::array<CopyContest, size_classes>, 2> contests_{};
  /// Of recent buffers, by address.
  std::array<std::uint16_t, 1024> prints_{};
};

}  // namespace weft
