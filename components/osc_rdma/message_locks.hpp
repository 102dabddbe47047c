// The locks of a window whose ranks share no memory. Each rank keeps the queue for its own lock.
#pragma once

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
  void serve_unlock();
  void take_grant(int source) { holds_[source] = Hold::granted; }
  void take_word(int source, LockWord word) { tree_.receive(source, word); }

 private:
  enum class Hold : std::uint8_t { none, granted };

  void grant(int rank);
  void send_word(int rank, LockWord word);

  int self_;
  Partners& partners_;
  /// Whether we hold a rank's lock.
  ByRank<Hold> holds_;
  LockQueue own_lock_;
  LockTree tree_;
};

}  // namespace weft::osc_rdma
