// Reads and writes that one rank makes by itself.
#pragma once

#include "file.hpp"

namespace weft::posix {

/// Returns the bytes read.
std::int64_t read_alone(File& file, const weft_io_access& access, const Settings& settings,
                        Carrier& carrier);
void write_alone(File& file, const weft_io_access& access, const Settings& settings,
                 Carrier& carrier);

}  // namespace weft::posix
