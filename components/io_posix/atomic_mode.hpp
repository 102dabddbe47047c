// Keeping atomic accesses apart: those of other threads, of other ranks, and of other programs.
#pragma once

#include <functional>

#include "file.hpp"

namespace weft::posix {

/// Runs `access` once no conflicting atomic access is under way. If the file has turns, the carrier
/// is the caller.
void run_atomically(File& file, const Claim& claim, Carrier& carrier,
                    const std::function<void()>& access);

}  // namespace weft::posix
