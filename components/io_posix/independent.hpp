// Reads and writes that one rank makes by itself.
#pragma once

#include "file.hpp"

namespace weft::posix {

bool has_small_pieces(const weft_io_view& view, const Settings& settings);

std::int64_t read_alone(const File& file, const weft_io_access& access);
void write_alone(const File& file, const weft_io_access& access);

/// These answer as the table's entries do. Only the file's worker carries an access out later.
weft_status start_reading(File& file, const weft_io_access& access, std::int64_t* moved,
                          weft_completion* completion);
weft_status start_writing(File& file, const weft_io_access& access, weft_completion* completion);

}  // namespace weft::posix
