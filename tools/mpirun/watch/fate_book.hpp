// What both kinds of warden have: a memory of who has died, who has ended and who waits to hear of
// that, and their words.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "command/command.hpp"
#include "runtime/launcher/fates.hpp"

namespace weft::mpirun {

/// A transport may notice a death first, and the process's own status says more than our signal.
inline constexpr std::chrono::milliseconds time_to_die_unaided{100};

/// Completes "rank 3 ...".
std::string cause_of_suspicion(const std::string& accuser, const std::string& reason);
/// `status` is that of an abort or a death, and may be 0.
Failure without_survivors(int status);

class FateBook {
 public:
  /// Returns whether that is news.
  bool note_death(const Fate& death);
  /// Returns those who have asked to be told.
  std::set<ProcessKey> note_end(weft_process_name process);
  /// If it has come. Otherwise `asker` is among those whom `note_end` returns.
  std::optional<Fate> watch(weft_process_name process, weft_process_name asker);
  /// For a job whose script starts another program.
  void forget_ends(std::uint64_t job);

  bool is_dead(weft_process_name process) const { return places_.contains(key_of(process)); }
  bool knows(weft_process_name process) const {
    return is_dead(process) || ended_.contains(key_of(process));
  }
  /// In order of noting.
  const std::vector<Fate>& deaths() const { return deaths_; }

 private:
  std::vector<Fate> deaths_;
  std::map<ProcessKey, std::size_t> places_;  ///< In `deaths_`.
  std::set<ProcessKey> ended_;
  std::map<ProcessKey, std::set<ProcessKey>> watchers_;
};

}  // namespace weft::mpirun
