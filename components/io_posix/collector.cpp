// Within a window the sources are taken by rank, so where they overlap, the highest one's bytes
// stay.
#include "collector.hpp"

#include <cstring>
#include <tuple>
#include <type_traits>

#include "writing.hpp"

namespace weft::posix {
namespace {

constexpr int given_mark = 1;

bool comes_later(const Source& one, const Source& other) {
  return std::tie(one.offset, one.rank) > std::tie(other.offset, other.rank);
}

/// `Size` may be a constant's type, which makes each piece two stores.
template <class Size>
void place_row(const Row row, Size size, const std::byte* data, std::byte* bytes, std::byte* mask) {
  for (std::int64_t index = 0, offset = row.offset; index < row.count; ++index) {
    std::memcpy(bytes + offset, data + index * size, size);
    std::memset(mask + offset, given_mark, size);
    offset += row.stride;
  }
}

template <std::size_t size>
constexpr std::integral_constant<std::size_t, size> constant;

}  // namespace

Collector::Collector(const File& file, const Domains& domains, Sender& own, bool& news)
    : file_(file),
      domains_(domains),
      own_(own),
      news_(news),
      receives_(file.communicator, news),
      receipts_(file.communicator, news),
      label_(std::make_unique_for_overwrite<Label>()),
      memory_(std::make_unique_for_overwrite<std::byte[]>(
          2 * domains.longest_window() + std::min(most_parcel_bytes, domains.longest_window()))),
      bytes_(memory_.get()),
      mask_(bytes_ + domains.longest_window()),
      packed_(mask_ + domains.longest_window()) {}

void Collector::expect(std::vector<Source> sources) {
  sources_ = std::move(sources);
  for (Source& source : sources_) {
    source.offset = domains_.window_at(source.offset).begin;
  }
  std::ranges::make_heap(sources_, comes_later);
}

void Collector::queue(Source source) {
  if (source.offset != no_offset) {
    sources_.push_back({domains_.window_at(source.offset).begin, source.rank});
    std::ranges::push_heap(sources_, comes_later);
  }
}

bool Collector::advance() {
  while (receives_.finished()) {
    if (std::exception_ptr setback = receives_.take_setback()) {
      failure_ = std::move(setback);
      awaited_ = Awaited::nothing;
    } else if (awaited_ == Awaited::label && label_->size != 0) {
      awaited_ = Awaited::data;
      std::byte* direct = direct_place();
      receives_.receive(source_, Tag::data, direct != nullptr ? direct : packed_, label_->size);
    } else if (awaited_ != Awaited::nothing) {
      awaited_ = Awaited::nothing;
      if (direct_place() != nullptr) {
        std::memset(mask_ + label_->rows[0].offset, given_mark, label_->size);
      } else {
        place(*label_, packed_);
      }
      if (label_->next_offset != no_offset) {
        receipts_.send(source_, Tag::receipt, nullptr, 0);
      }
      queue({label_->next_offset, source_});
    } else if (sources_.empty() || (has_window() && sources_.front().offset != window_.begin)) {
      return has_window() || receipts_.finished();
    } else if (!ask_next_source()) {
      return false;
    }
  }
  return false;
}

/// Returns false if that is this rank, and its parcel is not ready.
bool Collector::ask_next_source() {
  const Source next = sources_.front();
  Sender::Parcel* own = next.rank == file_.rank ? own_.own_parcel() : nullptr;
  if (next.rank == file_.rank && own == nullptr) {
    return false;
  }
  std::ranges::pop_heap(sources_, comes_later);
  sources_.pop_back();
  if (!has_window()) {
    window_ = domains_.window_at(next.offset);
    std::memset(mask_, 0, window_.end - window_.begin);
  }
  if (own != nullptr) {
    place(*own->label, own->data);
    queue({own->label->next_offset, next.rank});
    own->kept_at = -1;
    news_ = true;
  } else {
    source_ = next.rank;
    awaited_ = Awaited::label;
    receives_.receive(source_, Tag::label, label_.get(), sizeof(Label));
  }
  return true;
}

/// Where the parcel's data can be received if it is one piece, and otherwise null.
std::byte* Collector::direct_place() const {
  const bool one_piece = label_->row_count == 1 && label_->rows[0].count == 1;
  return one_piece ? bytes_ + label_->rows[0].offset : nullptr;
}

void Collector::place(const Label& label, const std::byte* data) {
  for (const Row& row : label.used_rows()) {
    if (row.size == 4) {
      place_row(row, constant<4>, data, bytes_, mask_);
    } else if (row.size == 8) {
      place_row(row, constant<8>, data, bytes_, mask_);
    } else if (row.size == 16) {
      place_row(row, constant<16>, data, bytes_, mask_);
    } else if (row.size == 1) {
      place_row(row, constant<1>, data, bytes_, mask_);
    } else {
      place_row(row, static_cast<std::size_t>(row.size), data, bytes_, mask_);
    }
    data += std::int64_t{row.size} * row.count;
  }
}

// It closes the gaps up, and writes through a view of the bytes that were given.
void Collector::write_window(const Settings& settings) const {
  constexpr std::size_t most_pieces = 1 << 16;
  const std::int64_t length = window_.end - window_.begin;
  const auto find = [&](std::int64_t from, int value) -> std::int64_t {
    const void* found = std::memchr(mask_ + from, value, length - from);
    return found != nullptr ? static_cast<const std::byte*>(found) - mask_ : length;
  };
  std::vector<weft_io_piece> pieces;
  for (std::int64_t begin = find(0, given_mark); begin < length; pieces.clear()) {
    std::byte* const first = bytes_ + begin;
    std::int64_t size = 0;
    while (begin < length && pieces.size() < most_pieces) {
      const std::int64_t end = find(begin, 0);
      if (size != 0) {
        std::memmove(first + size, bytes_ + begin, end - begin);
      }
      pieces.push_back({begin, size});
      size += end - begin;
      begin = find(end, given_mark);
    }
    pieces.push_back({0, size});
    const weft_datatype tile{.size = size, .extent = length};
    const weft_io_view view{window_.begin, &tile, pieces.data(), pieces.size() - 1};
    write_pieces(file_, {.view = &view, .data = {first, static_cast<std::size_t>(size)}}, settings);
  }
}

}  // namespace weft::posix
