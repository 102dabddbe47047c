// The data of an access, between the program's memory and the file's representation.
#pragma once

#include <weft/io.h>

#include <memory>
#include <optional>
#include <span>

#include "mpi/file/converter.hpp"

namespace weft {

enum class Direction { read, write };

/// A buffer as the file has it. That is the buffer itself if it is dense and needs no conversion, a
/// copy if it has at most `stage_limit` bytes, and otherwise a stream.
class FileBytes : private weft_io_stream {
 public:
  FileBytes(const Buffer& memory, const Representation& representation, Direction direction,
            Count stage_limit);
  FileBytes(const FileBytes&) = delete;

  Count size() const { return converter_ ? converter_->end().file_bytes : memory_.size(); }
  /// The two that an io gets.
  weft_run run() const;
  weft_io_stream* stream() { return streaming_ ? this : nullptr; }

  /// Before a write.
  void fill();
  /// After a write. Returns the bytes of the buffer.
  Count conclude_write() const;
  /// After a read of so many bytes. Returns how many they make in the buffer.
  Count deliver(Count bytes);

 private:
  void pass_part(std::span<std::byte> part);
  void pass_converted(std::span<std::byte> part);
  void begin_batch();
  void make_room(Count bytes);

  Buffer memory_;
  Ref<const Layout> layout_;
  Direction direction_;
  Count stage_limit_;
  /// Unless the representation is native.
  std::optional<Converter> converter_;
  bool streaming_ = false;
  /// The bytes of the file that have gone through the stream.
  Count passed_ = 0;
  /// The whole elements that the stage is for. Those before them are done with.
  Converter::Mark batch_begin_;
  Converter::Mark batch_end_;
  std::unique_ptr<std::byte[]> stage_;
  Count stage_size_ = 0;
};

}  // namespace weft
