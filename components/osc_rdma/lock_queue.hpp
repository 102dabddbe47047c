// The lock of this rank's memory: who holds it, and who waits. Requests are granted in their order.
#pragma once

#include <weft/osc.h>

#include <functional>
#include <list>

namespace weft::osc_rdma {

class LockQueue {
 public:
  /// `grant` tells a rank that it has the lock. The lock of all holds it at first.
  explicit LockQueue(std::function<void(int rank)> grant) : grant_(std::move(grant)) {}

  void request(int rank, weft_osc_lock kind) {
    waiting_.push_back({rank, kind});
    writers_ += kind == WEFT_OSC_EXCLUSIVE ? 1 : 0;
    serve();
  }
  void release() {
    writers_ -= held_as_ == WEFT_OSC_EXCLUSIVE ? 1 : 0;
    --holders_;
    serve();
  }
  /// For a request that is still waiting, if the rank has one.
  void withdraw(int rank) {
    std::erase_if(waiting_, [&](const Request& each) {
      writers_ -= each.rank == rank && each.kind == WEFT_OSC_EXCLUSIVE ? 1 : 0;
      return each.rank == rank;
    });
    serve();
  }
  /// Whether an exclusive request holds the lock or waits for it.
  bool has_writer() const { return writers_ != 0; }

  /// One shared request stands for all callers of MPI_Win_lock_all.
  void request_for_all() { request(all, WEFT_OSC_SHARED); }
  void release_for_all() {
    held_for_all_ = false;
    release();
  }
  bool is_held_for_all() const { return held_for_all_; }
  /// Whether that request holds the lock, waits for it or is not there.
  void give_up_for_all() { held_for_all_ ? release_for_all() : withdraw(all); }

 private:
  struct Request {
    int rank;
    weft_osc_lock kind;
  };
  static constexpr int all = -1;

  void serve() {
    while (!waiting_.empty() && (holders_ == 0 || (held_as_ == WEFT_OSC_SHARED &&
                                                   waiting_.front().kind == WEFT_OSC_SHARED))) {
      const Request request = waiting_.front();
      waiting_.pop_front();
      ++holders_;
      held_as_ = request.kind;
      if (request.rank == all) {
        held_for_all_ = true;
      } else {
        grant_(request.rank);
      }
    }
  }

  std::function<void(int)> grant_;
  std::list<Request> waiting_;
  int holders_ = 1;
  int writers_ = 0;
  weft_osc_lock held_as_ = WEFT_OSC_SHARED;
  bool held_for_all_ = true;
};

}  // namespace weft::osc_rdma
