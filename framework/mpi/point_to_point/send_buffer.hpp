// The buffer that a program attaches for buffered sends. Its size is a budget: the copies lie on
// the heap, so there is no overhead per message and the space never fragments.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>

#include "mpi/communicator/communicator.hpp"
#include "p2p/message/request.hpp"

namespace weft {

class SendBuffer : public Extension {
 public:
  void attach(void* memory, Count size);
  /// Waits until it is empty, and gives back what `attach` was given.
  void detach(void* memory_address, Count& size);
  /// Finalizing detaches the buffer, so another may be attached. Until then, a session that
  /// outlasts the call may go on using its size.
  void lapse() { lapsed_ = true; }
  bool attached() const { return attached_; }

  /// Copies the message, and returns without waiting. If a revocation ends its send at once, or a
  /// death in a fault-tolerant job, that is the answer. Other failures are thrown.
  [[nodiscard]] std::optional<Failure> send(const Buffer& buffer, int dest, int tag,
                                            Communicator& comm);

  /// A request that completes when the messages that are in the buffer now have left it.
  std::unique_ptr<Request> start_flush();
  void flush();

 private:
  class Copy;
  class FlushRequest;
  struct Flush {
    std::uint64_t before;
    Request* request;
  };

  bool has_room(Count size) const {
    return memory_ == MPI_BUFFER_AUTOMATIC || size <= size_ - used_;
  }
  bool holds_any_before(std::uint64_t number) const {
    return !in_flight_.empty() && in_flight_.begin()->first < number;
  }
  void give_back(std::uint64_t number, Count size);

  bool attached_ = false;
  bool lapsed_ = false;
  void* memory_ = nullptr;
  Count size_ = 0;
  Count used_ = 0;
  /// Messages are numbered as they come.
  std::uint64_t next_number_ = 0;
  std::map<std::uint64_t, const Copy*> in_flight_;
  std::deque<Flush> flushes_;
};

/// The buffer of MPI_Buffer_attach.
SendBuffer& process_send_buffer();

}  // namespace weft
