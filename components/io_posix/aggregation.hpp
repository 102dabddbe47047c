// Collective writes, which turn the ranks' small interleaved pieces into large ones.
#pragma once

#include "file.hpp"

namespace weft::posix {

/// Collective. Returns false on every rank, having done nothing, if the ranks had better write
/// alone.
bool write_together(const File& file, const weft_io_access& access);

}  // namespace weft::posix
