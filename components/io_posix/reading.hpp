// Fetching the pieces of a read from the file.
#pragma once

#include "file.hpp"

namespace weft::posix {

/// Returns the bytes read. It makes system calls, and calls no service.
std::int64_t read_pieces(const File& file, const weft_io_access& access, const Settings& settings);

}  // namespace weft::posix
