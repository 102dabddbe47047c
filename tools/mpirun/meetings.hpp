// The barrier in which the ranks of a job wait for each other's addresses.
//
// It replaces PMIx's fence, which does not bear the loss of clients: PMIx 4.2 lets the survivors go
// on without the dead rank, and frees the fence twice if it finds two connections closed at once.
// Here a rank that has died never arrives. The others wait until mpirun ends them, or are turned
// away if their job outlives deaths.
#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <string>

namespace weft::mpirun {

/// Any thread may call it. An answer is given once, on the thread that brings it about.
class Meetings {
 public:
  using Answer = std::function<void(bool all_have_come)>;

  void add_job(const std::string& job, std::size_t ranks);
  void remove_job(const std::string& job);
  /// Refuses every meeting that needs that rank, from now on.
  void note_death(const std::string& job, int rank);
  void arrive(const std::string& job, int rank, Answer answer);

 private:
  struct Meeting {
    std::size_t ranks = 0;
    std::map<int, Answer> waiting;
    std::set<int> dead;
  };

  static void refuse_if_hopeless(Meeting& meeting);

  std::mutex mutex_;
  std::map<std::string, Meeting> by_job_;
};

}  // namespace weft::mpirun
