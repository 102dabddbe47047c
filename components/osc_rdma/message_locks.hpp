// The locks of a window whose ranks share no memory. Each rank keeps the queue for its own lock.
//
// A death cuts the LockTree, so the ranks then retreat from it: each falls silent in it, which to
// the others is as if it were slow, and MPI_Win_lock_all takes the lock of each living rank in
// turn. A rank whose lock is still held for all gives that up when a writer comes, once every
// living rank has said that it has retreated and has no lease in use.
#pragma once

#include <set>
#include <vector>

#include "lock_tree.hpp"
#include "partners.hpp"

namespace weft::osc_rdma {

class MessageLocks {
 public:
  MessageLocks(weft_communicator* communicator, Partners& partners);
  MessageLocks(const MessageLocks&) = delete;
  MessageLocks& operator=(const MessageLocks&) = delete;

  void lock(int rank, weft_osc_lock kind);
  void unlock(int rank);
  void lock_all();
  /// The caller has flushed.
  void unlock_all();

  /// For the records of these kinds.
  void serve_lock(int source, weft_osc_lock kind);
  void serve_unlock(int source);
  void take_grant(int source) { holds_[source] = Hold::granted; }
  void take_word(int source, LockWord word);
  void serve_retreat(int source);
  void take_retreat(int source);

  /// The rank has died. Our lock passes on if it held it.
  void lose(int rank);

 private:
  enum class Hold : std::uint8_t { none, granted };

  /// Whether our lock may be held for the leases of the tree, and if so whether we have asked.
  enum class Leases : std::uint8_t { honoured, in_question, ended };

  void advance();
  void retreat();
  void question_leases();
  void lock_in_turn();
  void grant(int rank);
  void send_word(int rank, LockWord word);

  weft_communicator* communicator_;
  int self_;
  Partners& partners_;
  /// Whether we hold a rank's lock.
  ByRank<Hold> holds_;
  /// Whether a rank holds ours.
  ByRank<Hold> guests_;
  LockQueue own_lock_;
  LockTree tree_;

  bool retreated_ = false;
  bool uses_lease_ = false;
  Leases leases_ = Leases::honoured;
  /// Those who owe us a `retreated`, and those whom we owe one.
  std::set<int> unretreated_;
  std::vector<int> questioners_;
};

}  // namespace weft::osc_rdma
