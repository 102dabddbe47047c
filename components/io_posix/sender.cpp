// A few parcels are under way at a time. That cannot deadlock: aggregators take their windows in
// the order of the file too, so every parcel before those of the first unfinished window is gone.
#include "sender.hpp"

#include <weft/services/communicators.h>

namespace weft::posix {

Sender::Sender(weft_communicator* communicator, const weft_io_access& access,
               const Domains& domains, bool& news)
    : access_(access),
      domains_(domains),
      rank_(host->communicators->rank(communicator)),
      position_(access.position),
      end_(access.position + size_of(access)),
      parcel_size_(std::min({most_parcel_bytes, domains.longest_window(), size_of(access)})) {
  const int count = access.stream != nullptr ? 8 : 32;
  labels_ = std::make_unique_for_overwrite<Label[]>(count);
  if (access.stream != nullptr) {
    stage_ = std::make_unique_for_overwrite<std::byte[]>(count * parcel_size_);
  }
  parcels_.reserve(count);
  for (int index = 0; index < count; ++index) {
    parcels_.push_back({&labels_[index], nullptr, Transfers(communicator, news)});
  }
}

std::int64_t Sender::position_at(std::int64_t offset, std::int64_t from) const {
  return weft_io_position_at(access_.view, offset, from, end_);
}

std::vector<std::int64_t> Sender::first_offsets() const {
  std::vector<std::int64_t> offsets(domains_.count(), no_offset);
  int missing = domains_.count();
  for (std::int64_t position = position_; position < end_ && missing > 0;) {
    const std::int64_t offset = weft_io_offset_of(access_.view, position);
    if (std::int64_t& first = offsets[domains_.aggregator_at(offset)]; first == no_offset) {
      first = offset;
      --missing;
    }
    position = position_at(domains_.window_at(offset).end, position);
  }
  return offsets;
}

std::int64_t Sender::next_offset_for(int aggregator) const {
  for (std::int64_t position = position_; position < end_;) {
    const std::int64_t offset = weft_io_offset_of(access_.view, position);
    const std::int64_t next = domains_.next_of(aggregator, offset);
    if (next == offset) {
      return offset;
    }
    position = position_at(next, position);
  }
  return no_offset;
}

/// Takes as much of the window as a parcel holds.
void Sender::list_rows(Label& label, Span window) const {
  const std::int64_t wanted =
      std::min(parcel_size_, position_at(window.end, position_) - position_);
  std::int64_t taken = 0;
  std::size_t row_count = 0;
  Row row{};
  std::int32_t last = 0;
  for_each_place(*access_.view, position_, wanted, [&](std::int64_t offset, std::int64_t size) {
    const auto place = static_cast<std::int32_t>(offset - window.begin);
    if (size == row.size && (place - last == row.stride || row.count == 1)) {
      row.stride = place - last;
      ++row.count;
    } else if (row_count == label.rows.size()) {
      return false;
    } else {
      if (row_count++ != 0) {
        label.rows[row_count - 2] = row;
      }
      row = {place, static_cast<std::int32_t>(size), 0, 1};
    }
    last = place;
    taken += size;
    return true;
  });
  label.rows[row_count - 1] = row;
  label.row_count = row_count;
  label.size = taken;
}

void Sender::load(Parcel& parcel) {
  Label& label = *parcel.label;
  if (access_.stream == nullptr) {
    parcel.data = data_of(access_).data() + (position_ - access_.position);
    return;
  }
  std::byte* room = &stage_[(&parcel - parcels_.data()) * parcel_size_];
  parcel.data = room;
  try {
    if (!failure_) {
      check(access_.stream->pass(access_.stream, {room, static_cast<std::size_t>(label.size)}));
      return;
    }
  } catch (const std::exception&) {
    failure_ = std::current_exception();
  }
  label.size = 0;
  label.row_count = 0;
}

void Sender::dispatch(Parcel& parcel) {
  Label& label = *parcel.label;
  const std::int64_t start = position_;
  const std::int64_t offset = weft_io_offset_of(access_.view, start);
  const int aggregator = domains_.aggregator_at(offset);
  list_rows(label, domains_.window_at(offset));
  const std::int64_t size = label.size;
  load(parcel);
  position_ += size;
  label.next_offset = next_offset_for(aggregator);

  const int rank = domains_.rank_of(aggregator);
  if (rank == rank_) {
    parcel.kept_at = start;
    return;
  }
  if (label.next_offset != no_offset) {
    parcel.transfers.receive(rank, Tag::receipt, nullptr, 0);
  }
  parcel.transfers.send(rank, Tag::label, &label, label.length());
  if (label.size != 0) {
    parcel.transfers.send(rank, Tag::data, parcel.data, label.size);
  }
}

void Sender::advance() {
  for (Parcel& parcel : parcels_) {
    while (position_ < end_ && is_free(parcel)) {
      dispatch(parcel);
    }
  }
}

bool Sender::finished() const {
  return position_ == end_ && std::ranges::all_of(parcels_, is_free);
}

std::exception_ptr Sender::take_setback() {
  for (Parcel& parcel : parcels_) {
    if (std::exception_ptr setback = parcel.transfers.take_setback()) {
      return setback;
    }
  }
  return nullptr;
}

Sender::Parcel* Sender::own_parcel() {
  Parcel* oldest = nullptr;
  for (Parcel& parcel : parcels_) {
    if (parcel.kept_at >= 0 && (oldest == nullptr || parcel.kept_at < oldest->kept_at)) {
      oldest = &parcel;
    }
  }
  return oldest;
}

}  // namespace weft::posix
