// The locks of a window whose ranks share no memory. Each rank keeps the queue for its own lock.
#pragma once

#include <list>
#include <set>

#include "partners.hpp"

namespace weft::osc_rdma {

inline constinit std::uint64_t lock_requests = 0;

/// A lock of all ranks takes that of another rank only for the first operation on it. Such requests
/// come in no order, so behind exclusive ones they could wait for each other in a cycle. They
/// therefore overtake. To starve nobody, the next lock of all takes each lock for which that
/// happened at once, in its turn and in the order of the ranks.
class MessageLocks {
 public:
  MessageLocks(weft_communicator* communicator, Partners& partners);

  void lock(int rank, weft_osc_lock kind);
  void unlock(int rank);
  void lock_all();
  void unlock_all();
  /// Before every operation. It may wait.
  void admit(int rank) {
    if (locking_all_ && claims_[rank] != Claim::granted) [[unlikely]] {
      take_for_lock_all(rank, Record::overtaking);
    }
  }

  /// For the records of these kinds.
  void serve_lock(int source, const Record& record);
  void serve_unlock();
  void take_grant(int source, const Record& record);

 private:
  enum class Claim : std::uint8_t { none, asked, granted };
  struct Request {
    int rank;
    weft_osc_lock kind;
    bool may_overtake;
  };

  void ask(int rank, weft_osc_lock kind, std::uint8_t flags);
  void await_grant(int rank);
  void take_for_lock_all(int rank, std::uint8_t flags);
  void start_release(int rank);
  void serve_queue();
  void grant(const Request& request, std::uint8_t flags);

  int self_;
  Partners& partners_;

  /// By rank: our request for its lock.
  std::vector<Claim> claims_;
  bool locking_all_ = false;
  /// The other ranks that a lock of all has asked so far.
  std::vector<int> asked_;
  std::set<int> overtaken_;

  /// Our own lock.
  std::list<Request> queue_;
  int holders_ = 0;
  weft_osc_lock held_as_ = WEFT_OSC_SHARED;
};

}  // namespace weft::osc_rdma
