// A stream packs straight into the io's memory. It converts in batches of whole elements, since the
// io's parts may end within one.
#include "mpi/file/file_bytes.hpp"

#include <algorithm>
#include <cstring>
#include <weft/plugin.hpp>

#include "data/checked_memory.hpp"

namespace weft {

FileBytes::FileBytes(const Buffer& memory, const Representation& representation,
                     Direction direction, Count stage_limit)
    : weft_io_stream{[](weft_io_stream* self, weft_run part) {
        return guarded([&] {
          static_cast<FileBytes*>(self)->pass_part({static_cast<std::byte*>(part.base), part.size});
        });
      }},
      memory_(memory),
      layout_(memory.layout),
      direction_(direction),
      stage_limit_(stage_limit) {
  // With a stage, a memory checker finds a fault on the program's thread, and before it does harm.
  // A read may ask for more than its memory holds, as long as the file ends in time.
  if (under_checker()) {
    constexpr Count roomy_stage = Count{256} << 20;
    stage_limit_ = is_addressable(memory) ? std::max(stage_limit, roomy_stage) : all_bytes;
  }
  if (!representation.is_native()) {
    converter_.emplace(memory, representation);
  } else if (memory.dense() && !tracks_definedness() &&
             (!under_checker() || size() > stage_limit_)) {
    return;
  }
  streaming_ = size() > stage_limit_;
  if (!streaming_) {
    converter_ ? begin_batch() : make_room(size());
  }
}

weft_run FileBytes::run() const {
  std::byte* whole = stage_ ? stage_.get() : memory_.start();
  return {streaming_ ? nullptr : whole, static_cast<std::size_t>(size())};
}

void FileBytes::make_room(Count bytes) {
  if (!stage_ || bytes > stage_size_) {
    stage_ = std::make_unique_for_overwrite<std::byte[]>(bytes);
    stage_size_ = bytes;
  }
}

void FileBytes::begin_batch() {
  batch_begin_ = batch_end_;
  const Count left = size() - batch_begin_.file_bytes;
  // One element may be longer than the limit.
  for (Count bytes = std::min(stage_limit_, left);; bytes = std::min(2 * bytes, left)) {
    batch_end_ = converter_->mark_within(batch_begin_.file_bytes + bytes, Converter::Pairs::whole);
    if (batch_end_.file_bytes > batch_begin_.file_bytes || left == 0) {
      break;
    }
  }
  make_room(converter_->room_for(batch_begin_, batch_end_));
}

void FileBytes::fill() {
  show_to_checker(memory_, Touch::read);
  if (streaming_ || !stage_) {
    return;
  }
  converter_ ? converter_->encode(batch_begin_, batch_end_, stage_.get())
             : pack(memory_, 0, {stage_.get(), static_cast<std::size_t>(size())});
  // Padding is no more a fault in a file than in a message.
  if (tracks_definedness()) {
    mark_defined(run());
  }
}

void FileBytes::pass_part(std::span<std::byte> part) {
  if (std::ssize(part) > size() - passed_) {
    fail(MPI_ERR_INTERN, "an io passes {} bytes to a stream that has {} left", part.size(),
         size() - passed_);
  }
  if (converter_) {
    pass_converted(part);
  } else {
    direction_ == Direction::write ? pack(memory_, passed_, part) : unpack(memory_, passed_, part);
    passed_ += std::ssize(part);
  }
  if (tracks_definedness() && direction_ == Direction::write) {
    mark_defined(weft_run{part.data(), part.size()});
  }
}

void FileBytes::pass_converted(std::span<std::byte> part) {
  const bool encoding = direction_ == Direction::write;
  while (!part.empty()) {
    if (passed_ == batch_end_.file_bytes) {
      begin_batch();
      if (encoding) {
        converter_->encode(batch_begin_, batch_end_, stage_.get());
      }
    }
    std::byte* staged = &stage_[passed_ - batch_begin_.file_bytes];
    const Count bytes = std::min(std::ssize(part), batch_end_.file_bytes - passed_);
    encoding ? std::memcpy(part.data(), staged, bytes) : std::memcpy(staged, part.data(), bytes);
    part = part.subspan(bytes);
    passed_ += bytes;
    if (!encoding && passed_ == batch_end_.file_bytes) {
      converter_->decode(batch_begin_, batch_end_, stage_.get());
      batch_begin_ = batch_end_;
    }
  }
}

Count FileBytes::deliver(Count bytes) {
  if (streaming_ && bytes != passed_) {
    fail(MPI_ERR_INTERN, "an io has read {} bytes, but passed {} to their stream", bytes, passed_);
  }
  const bool converting = converter_ && bytes != 0;
  const Converter::Mark last =
      converting ? converter_->mark_within(bytes, Converter::Pairs::may_be_cut) : Converter::Mark();
  const Count delivered = converting ? converter_->memory_bytes(last) : bytes;
  if (under_checker()) {
    require_addressable(memory_, Touch::write, delivered);
  }
  if (!converting) {
    unpack(memory_, 0, {stage_.get(), stage_ ? static_cast<std::size_t>(bytes) : 0});
  } else if (last.elements > batch_begin_.elements && bytes > batch_begin_.file_bytes) {
    converter_->decode(batch_begin_, last, stage_.get());
  }
  mark_defined(memory_, delivered);
  return delivered;
}

Count FileBytes::conclude_write() const {
  show_to_checker(memory_, Touch::read);
  return memory_.size();
}

}  // namespace weft
