// The locks of a window whose ranks share no memory. Each rank keeps the queue for its own lock.
#pragma once

#include <list>

#include "partners.hpp"

namespace weft::osc_rdma {

class MessageLocks {
 public:
  MessageLocks(weft_communicator* communicator, Partners& partners);

  void lock(int rank, weft_osc_lock kind);
  void unlock(int rank);
  /// It goes in the order of the ranks, as a program that holds several locks does.
  void lock_all();
  void unlock_all();

  /// For the records of these kinds.
  void serve_lock(int source, const Record& record);
  void serve_unlock();
  void take_grant(int source) { granted_[source] = true; }

 private:
  struct Request {
    int rank;
    weft_osc_lock kind;
  };

  void start_release(int rank);
  void serve_queue();

  int self_;
  Partners& partners_;

  /// By rank: whether we hold its lock.
  std::vector<bool> granted_;

  /// Our own lock.
  std::list<Request> queue_;
  int holders_ = 0;
  weft_osc_lock held_as_ = WEFT_OSC_SHARED;
};

}  // namespace weft::osc_rdma
