// Surviving a store into a mapped file that the system cannot take.
#pragma once

#include <functional>

#include "pieces.hpp"

namespace weft::posix {

/// Runs `stores`, and answers false if a bus error within `mapped` cut it short. It is then left by
/// a jump, so it may own nothing. Any other bus error goes where the program has directed it.
bool survive_bus_errors(Bytes mapped, const std::function<void()>& stores);

}  // namespace weft::posix
