// Buffered sends, and the calls that attach and flush their buffers.
#include "calls/point_to_point.hpp"
#include "calls/session.hpp"
#include "mpi/base/requests.hpp"
#include "mpi/point_to_point/send_buffer.hpp"
#include "mpi/session/session.hpp"

namespace weft {
namespace {

/// `owner` is a communicator or a session.
SendBuffer& send_buffer_of(auto& owner) {
  if (!owner.send_buffer) {
    owner.send_buffer = std::make_unique<SendBuffer>();
  }
  return static_cast<SendBuffer&>(*owner.send_buffer);
}

bool has_buffer_attached(auto& owner) {
  return owner.send_buffer && send_buffer_of(owner).attached();
}

/// The communicator's own, or else its session's, or else the process's.
SendBuffer& buffer_serving(Communicator& comm) {
  if (has_buffer_attached(comm)) {
    return send_buffer_of(comm);
  }
  auto* session = static_cast<Session*>(comm.group().session.get());
  return session != nullptr && has_buffer_attached(*session) ? send_buffer_of(*session)
                                                             : process_send_buffer();
}

/// As `SendBuffer::send`.
std::optional<Failure> send_buffered(const Buffer& buffer, int dest, int tag, Communicator& comm) {
  return dest != MPI_PROC_NULL ? buffer_serving(comm).send(buffer, dest, tag, comm) : std::nullopt;
}

class PersistentBufferedSend final : public Request {
 public:
  PersistentBufferedSend(const Buffer& buffer, int dest, int tag, Communicator& comm)
      : buffer_(buffer), layout_(buffer.layout), dest_(dest), tag_(tag), comm_(comm) {
    persistent = true;
    owner = &comm;
  }

  void start() override {
    const std::optional<Failure> setback = send_buffered(buffer_, dest_, tag_, comm_);
    setback ? end_in(*setback) : complete();
  }

 private:
  Buffer buffer_;
  Ref<const Layout> layout_;
  int dest_;
  int tag_;
  Communicator& comm_;
};

}  // namespace

void calls::bsend(const Buffer& buf, int dest, int tag, Communicator& comm) {
  if (const std::optional<Failure> setback = send_buffered(buf, dest, tag, comm)) {
    throw Error(setback->error_class, setback->reason);
  }
}

void calls::ibsend(const Buffer& buf, int dest, int tag, Communicator& comm, MPI_Request& request) {
  make_room_for_request();
  const std::optional<Failure> setback = send_buffered(buf, dest, tag, comm);
  request = setback ? publish(failed_request(comm, *setback)) : publish_completed();
}

void calls::bsend_init(const Buffer& buf, int dest, int tag, Communicator& comm,
                       MPI_Request& request) {
  request = publish(std::make_unique<PersistentBufferedSend>(buf, dest, tag, comm));
}

void calls::buffer_attach(void* buffer, Count size) {
  process_send_buffer().attach(buffer, size);
}

void calls::buffer_detach(void* buffer_addr, Count& size) {
  process_send_buffer().detach(buffer_addr, size);
}

void calls::buffer_flush() {
  process_send_buffer().flush();
}

void calls::buffer_iflush(MPI_Request& request) {
  make_room_for_request();
  request = publish(process_send_buffer().start_flush());
}

void calls::comm_attach_buffer(Communicator& comm, void* buffer, Count size) {
  send_buffer_of(comm).attach(buffer, size);
}

void calls::comm_detach_buffer(Communicator& comm, void* buffer_addr, Count& size) {
  send_buffer_of(comm).detach(buffer_addr, size);
}

void calls::comm_flush_buffer(Communicator& comm) {
  send_buffer_of(comm).flush();
}

void calls::comm_iflush_buffer(Communicator& comm, MPI_Request& request) {
  make_room_for_request();
  request = publish(send_buffer_of(comm).start_flush());
}

void calls::session_attach_buffer(Session& session, void* buffer, Count size) {
  send_buffer_of(session).attach(buffer, size);
}

void calls::session_detach_buffer(Session& session, void* buffer_addr, Count& size) {
  send_buffer_of(session).detach(buffer_addr, size);
}

void calls::session_flush_buffer(Session& session) {
  send_buffer_of(session).flush();
}

void calls::session_iflush_buffer(Session& session, MPI_Request& request) {
  make_room_for_request();
  request = publish(send_buffer_of(session).start_flush());
}

}  // namespace weft
