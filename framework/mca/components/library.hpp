// Loading a shared library with libltdl.
#pragma once

#include <string>

namespace weft {

/// Loads the file for good, with its symbols hidden from other libraries, and returns one of them
/// or null. Throws with the true reason if it cannot be loaded. libltdl has no locks, so only one
/// thread at a time may call this.
void* load_symbol(const std::string& path, const char* name);

}  // namespace weft
