// How the ranks of a job hand each other their addresses, through the launcher.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace weft::launcher {

/// Publishes `bytes`, and returns once every rank of the job has.
void share(const char* key, std::span<const std::byte> bytes);
std::vector<std::byte> shared_by(int rank, const char* key);

}  // namespace weft::launcher
