// Collective writes, which turn the ranks' small interleaved pieces into large ones.
#pragma once

#include "file.hpp"

namespace weft::posix {

/// The first of the component's own tags, which the core sets.
inline constinit int first_tag = 0;

/// Collective. Returns false on every rank, having done nothing, if the ranks had better write
/// alone.
bool write_together(const File& file, const weft_io_access& access);

}  // namespace weft::posix
