// The data of an access, between the program's memory and the file's representation.
#pragma once

#include <algorithm>
#include <memory>

#include "mpi/file/representation.hpp"

namespace weft {

/// A buffer as the file has it. That is the buffer itself if it is dense and needs no conversion.
class FileBytes {
 public:
  FileBytes(const Buffer& memory, const Representation& representation)
      : memory_(memory),
        layout_(memory.layout),
        representation_(representation),
        item_size_(memory.layout->size) {
    if (!representation.is_native()) {
      item_size_ = representation.image_of(const_cast<Datatype&>(Datatype::of(*layout_)))->size;
    }
    if (!representation.is_native() || !memory.dense()) {
      // A representation with no conversion function gets the bytes as they are in memory.
      stage_ = std::make_unique_for_overwrite<std::byte[]>(std::max(size(), memory.size()));
    }
  }

  Count size() const { return item_size_ * memory_.count; }
  Count memory_size() const { return memory_.size(); }
  weft_run run() const {
    return {stage_ ? stage_.get() : memory_.start(), static_cast<std::size_t>(size())};
  }

  void fill() const {
    if (stage_) {
      representation_.encode(memory_, stage_.get());
    }
  }

  /// Hands the first `bytes` to the buffer, and returns how many that makes there.
  Count deliver(Count bytes) const {
    if (representation_.is_native() || bytes == 0) {
      unpack(memory_, 0, {stage_.get(), stage_ ? static_cast<std::size_t>(bytes) : 0});
      return bytes;
    }
    return representation_.decode({stage_.get(), static_cast<std::size_t>(bytes)}, memory_);
  }

 private:
  Buffer memory_;
  Ref<const Layout> layout_;
  const Representation& representation_;
  Count item_size_;
  std::unique_ptr<std::byte[]> stage_;
};

}  // namespace weft
