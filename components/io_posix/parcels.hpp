// What ranks send to aggregators. A parcel is some of one rank's bytes for one window: a label that
// says where they go, and then the bytes. Each label names the rank's next offset for the same
// aggregator, so nothing is sent or kept for a window that the rank has no part in.
#pragma once

#include <weft/services/data.h>
#include <weft/services/messages.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <span>
#include <utility>
#include <weft/plugin.hpp>
#include <weft/setback.hpp>

namespace weft::posix {

/// The first of the component's own tags, which the core sets.
inline constinit int first_tag = 0;

/// An aggregator gives a receipt for every parcel but a rank's last, which keeps ranks from filling
/// its memory with parcels for later windows.
enum class Tag : int { label, data, receipt };

inline constexpr std::int64_t most_parcel_bytes = 1 << 20;
inline constexpr std::int64_t no_offset = -1;

/// `count` pieces of one size, from `offset` within the window on.
struct Row {
  std::int32_t offset;
  std::int32_t size;
  std::int32_t stride;
  std::int32_t count;
};

/// It is sent without its unused rows.
struct Label {
  std::span<const Row> used_rows() const { return {rows.data(), row_count}; }
  std::int64_t length() const { return offsetof(Label, rows) + row_count * sizeof(Row); }

  std::int64_t next_offset;
  /// Of the data. It is 0 from a rank that has failed to pack, and there are then no rows.
  std::int64_t size;
  std::size_t row_count;
  std::array<Row, 1024> rows;
};

/// Messages that are waited for together. One that fails ends the job, unless a death or a
/// revocation is the cause.
class Transfers : private weft_completion {
 public:
  /// Each that ends sets `news`.
  Transfers(weft_communicator* communicator, bool& news)
      : weft_completion{[](weft_completion* plain, weft_status status) {
          auto& self = *static_cast<Transfers*>(plain);
          if (status != WEFT_OK) {
            or_fatal([&] { self.note_failure(status); });
          }
          --self.unfinished_;
          *self.news_ = true;
        }},
        communicator_(communicator),
        news_(&news) {}

  void send(int rank, Tag tag, const void* data, std::int64_t size) {
    const weft_buffer buffer{const_cast<void*>(data), size, host->data->byte()};
    count(host->messages->send(communicator_, rank, number_of(tag), &buffer, this));
  }
  void receive(int rank, Tag tag, void* data, std::int64_t size) {
    const weft_buffer buffer{data, size, host->data->byte()};
    count(host->messages->receive(communicator_, rank, number_of(tag), &buffer, this, nullptr));
  }
  bool finished() const { return unfinished_ == 0; }
  /// That of a message which has ended since the last call, or null.
  std::exception_ptr take_setback() { return std::exchange(setback_, nullptr); }

 private:
  void note_failure(weft_status status) {
    if (!is_setback(status)) {
      check(status);
    }
    setback_ = std::make_exception_ptr(Error(status, host->report->reason()));
  }
  static int number_of(Tag tag) { return first_tag + static_cast<int>(tag); }
  void count(weft_status status) { unfinished_ += check(status) == WEFT_PENDING ? 1 : 0; }

  weft_communicator* communicator_;
  bool* news_;
  int unfinished_ = 0;
  std::exception_ptr setback_;
};

}  // namespace weft::posix
