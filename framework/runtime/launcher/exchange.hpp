// How the ranks of a job hand each other their addresses, through the launcher.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace weft::launcher {

/// When a value travels to other machines. Either way it is kept in their PMIx servers, and enters
/// a rank only when that asks for it. Of the launchers, only PRRTE is trusted with `on_demand`.
enum class Spread { at_once, on_demand };

/// Publishes `bytes`, and returns once every rank of the job has.
void share(const char* key, std::span<const std::byte> bytes, Spread spread);
std::vector<std::byte> shared_by(int rank, const char* key);
/// Whether this rank has, in this process or an earlier one.
bool has_shared(const char* key);
/// Returns once no rank is still in a `shared_by` that it began before this call. PRRTE may hang if
/// the job is aborted during one, and forgets a machine's values when its ranks have ended.
void await_fetches();

}  // namespace weft::launcher
