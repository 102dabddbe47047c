// Reads and writes that one rank makes by itself.
#pragma once

#include "file.hpp"

namespace weft::posix {

/// The offsets from an access's first byte to after its last. Both are 0 if it has no data.
struct Span {
  std::int64_t begin = 0;
  std::int64_t end = 0;
};

Span span_of(const weft_io_access& access);
bool has_small_pieces(const weft_io_view& view);

std::int64_t read_alone(const File& file, const weft_io_access& access);
void write_alone(const File& file, const weft_io_access& access);

}  // namespace weft::posix
