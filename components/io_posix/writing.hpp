// Putting the pieces of a write into the file, and no other byte.
#pragma once

#include "file.hpp"

namespace weft::posix {

/// It makes system calls, and calls no service.
void write_pieces(const File& file, const weft_io_access& access, const Settings& settings);

}  // namespace weft::posix
