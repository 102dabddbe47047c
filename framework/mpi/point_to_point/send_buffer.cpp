// Keeping the copies of buffered messages until they have gone.
#include "mpi/point_to_point/send_buffer.hpp"

#include "mpi/point_to_point/checked_send.hpp"
#include "mpi/point_to_point/operations.hpp"
#include "mpi/request/freed.hpp"
#include "p2p/waiting/wait.hpp"
#include "runtime/launcher/job.hpp"
#include "support/immortal.hpp"

namespace weft {

/// A message in the buffer. Its request holds the communicator, and so a communicator's buffer.
class SendBuffer::Copy : public weft_completion, public Recycled {
 public:
  Copy(SendBuffer& home, const Buffer& original)
      : weft_completion{[](weft_completion* self, weft_status) {
          delete static_cast<Copy*>(self);
        }},
        packed(original),
        home_(home),
        number_(home.next_number_++),
        size_(original.size()) {
    home_.in_flight_.emplace(number_, this);
    home_.used_ += size_;
  }
  Copy(const Copy&) = delete;
  Copy& operator=(const Copy&) = delete;
  ~Copy() { home_.give_back(number_, size_); }

  const PackedCopy packed;
  /// Null until its send has started.
  const Request* send = nullptr;

 private:
  SendBuffer& home_;
  std::uint64_t number_;
  Count size_;
};

/// While it is active there is a message before it, which keeps the buffer alive.
class SendBuffer::FlushRequest final : public Request {
 public:
  explicit FlushRequest(const SendBuffer& home) : home_(home), before_(home.next_number_) {}

  std::vector<const Request*> parts() const override {
    std::vector<const Request*> sends;
    for (const auto& [number, copy] : home_.in_flight_) {
      if (number < before_ && copy->send != nullptr) {
        sends.push_back(copy->send);
      }
    }
    return sends;
  }

 private:
  const SendBuffer& home_;
  std::uint64_t before_;
};

void SendBuffer::attach(void* memory, Count size) {
  if (attached_ && !lapsed_) {
    fail(MPI_ERR_BUFFER, "a buffer is attached already; detach it first");
  }
  if (memory == nullptr && size > 0) {
    fail(MPI_ERR_BUFFER, "buffer is a null pointer");
  }
  attached_ = true;
  lapsed_ = false;
  memory_ = memory;
  size_ = memory == MPI_BUFFER_AUTOMATIC ? 0 : size;
}

void SendBuffer::detach(void* memory_address, Count& size) {
  flush();
  std::memcpy(memory_address, &memory_, sizeof memory_);
  size = size_;
  attached_ = false;
  memory_ = nullptr;
  size_ = 0;
}

std::optional<Failure> SendBuffer::send(const Buffer& buffer, int dest, int tag,
                                        Communicator& comm) {
  if (!attached_) {
    fail(MPI_ERR_BUFFER, "no buffer is attached; call MPI_Buffer_attach first");
  }
  while (!has_room(buffer.size())) {
    if (!progress()) {
      fail(MPI_ERR_BUFFER,
           "a message of {} bytes does not fit the attached buffer of {}, of which {} are in use; "
           "attach a larger one, or MPI_BUFFER_AUTOMATIC",
           buffer.size(), size_, used_);
    }
  }
  auto copy = std::make_unique<Copy>(*this, buffer);
  std::unique_ptr<Request> request =
      checking() ? start_checked_buffered_send(copy->packed.buffer(), dest, tag, comm)
                 : start_send(copy->packed.buffer(), dest, tag, comm, SendMode::standard);
  if (request && request->active()) {
    copy->send = request.get();
    let_run(std::move(request), copy.release());
    progress();  // A program that only makes buffered sends has no other.
  } else if (request && request->failure() != nullptr) {
    const int error_class = request->failure()->error_class;
    if (error_class == WEFT_ERR_REVOKED || (is_setback(error_class) && fault_tolerant())) {
      return *request->failure();
    }
    request->throw_if_failed();
  }
  return std::nullopt;
}

std::unique_ptr<Request> SendBuffer::start_flush() {
  auto request = std::make_unique<FlushRequest>(*this);
  if (in_flight_.empty()) {
    request->complete();
  } else {
    request->activate();
    flushes_.push_back({next_number_, request.get()});
  }
  return request;
}

void SendBuffer::flush() {
  finish_request(*start_flush(), "its buffered messages to be received");
}

void SendBuffer::give_back(std::uint64_t number, Count size) {
  used_ -= size;
  in_flight_.erase(number);
  while (!flushes_.empty() && !holds_any_before(flushes_.front().before)) {
    Request* request = flushes_.front().request;
    flushes_.pop_front();
    request->complete();
  }
}

SendBuffer& process_send_buffer() {
  static Immortal<SendBuffer> buffer;
  return *buffer;
}

}  // namespace weft
