// The reads and writes of the component's table.
#pragma once

#include "file.hpp"

namespace weft::posix {

/// Returns the bytes read.
std::int64_t read_now(File& file, const weft_io_access& access);
void write_now(File& file, const weft_io_access& access);

/// These answer as the table's entries do.
weft_status start_reading(File& file, const weft_io_access& access, std::int64_t* moved,
                          weft_completion* completion);
weft_status start_writing(File& file, const weft_io_access& access, weft_completion* completion);

}  // namespace weft::posix
