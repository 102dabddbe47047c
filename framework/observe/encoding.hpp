// Statements and snapshots as bytes, for the board and for the way to another machine.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "observe/snapshot.hpp"

namespace weft {

std::vector<std::byte> encode(const Statement& statement);
/// Some 50 bytes for a rank with a standstill and no statement.
std::vector<std::byte> encode(const RankSnapshot& snapshot);

/// These trust no byte, and throw an Error for what `encode` cannot have made.
Statement decode_statement(std::span<const std::byte> bytes);
RankSnapshot decode_snapshot(std::span<const std::byte> bytes);

}  // namespace weft
