// Receives by source and tag.
#include "calls/point_to_point.hpp"
#include "mpi/base/requests.hpp"
#include "mpi/point_to_point/operations.hpp"

namespace weft {

void calls::recv(const Buffer& buf, int source, int tag, Communicator& comm, MPI_Status* status) {
  if (source == MPI_PROC_NULL) [[unlikely]] {
    report_outcome(outcome_from_nobody, status);
    return;
  }
  ProgramReceive request(pattern_of(comm, source, tag), buf, comm);
  request.awaited = true;
  if (checking()) [[unlikely]] {
    check_start(request);
    check_end(request);
  }
  request.activate();
  request.start();
  finish_receive(request, status);
}

void calls::irecv(const Buffer& buf, int source, int tag, Communicator& comm,
                  MPI_Request& request) {
  if (source == MPI_PROC_NULL) [[unlikely]] {
    request = request_handles.add(request_from_nobody);
    return;
  }
  auto made = std::make_unique<HandledReceive>(pattern_of(comm, source, tag), buf, comm);
  ProgramReceive& receive = *made;
  request = publish(std::move(made));
  if (watching()) [[unlikely]] {
    inspect_start(receive);
  }
  receive.activate();
  receive.ReceiveRequest::start();  // Spares a virtual call.
}

void calls::recv_init(const Buffer& buf, int source, int tag, Communicator& comm,
                      MPI_Request& request) {
  std::unique_ptr<Request> receive;
  if (source == MPI_PROC_NULL) {
    receive = make_receive(buf, source, tag, comm);
  } else {
    receive =
        std::make_unique<Persistent<HandledReceive>>(buf, pattern_of(comm, source, tag), buf, comm);
  }
  receive->persistent = true;
  request = publish(std::move(receive));
}

}  // namespace weft
