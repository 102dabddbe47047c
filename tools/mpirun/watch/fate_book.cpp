// Noting fates, and finding who wants them.
#include "watch/fate_book.hpp"

namespace weft::mpirun {

std::string cause_of_suspicion(const std::string& accuser, const std::string& reason) {
  return fmt::format("was killed because {} had lost it: {}", accuser, reason);
}

Failure without_survivors(int status) {
  return {status != 0 ? status : failed, "no rank has survived"};
}

bool FateBook::note_death(const Fate& death) {
  if (!places_.emplace(key_of(death.process), deaths_.size()).second) {
    return false;
  }
  deaths_.push_back(death);
  watchers_.erase(key_of(death.process));
  return true;
}

std::set<ProcessKey> FateBook::note_end(weft_process_name process) {
  ended_.insert(key_of(process));
  auto watchers = watchers_.extract(key_of(process));
  return watchers ? std::move(watchers.mapped()) : std::set<ProcessKey>();
}

std::optional<Fate> FateBook::watch(weft_process_name process, weft_process_name asker) {
  if (const auto place = places_.find(key_of(process)); place != places_.end()) {
    return deaths_[place->second];
  }
  if (ended_.contains(key_of(process))) {
    return Fate{Fate::Kind::ended, process};
  }
  watchers_[key_of(process)].insert(key_of(asker));
  return std::nullopt;
}

void FateBook::forget_ends(std::uint64_t job) {
  std::erase_if(ended_, [&](const ProcessKey& each) { return each.first == job; });
}

}  // namespace weft::mpirun
