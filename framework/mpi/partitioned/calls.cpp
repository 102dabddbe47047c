// The calls on partitioned messages.
#include "calls/partitioned.hpp"
#include "mpi/base/requests.hpp"
#include "mpi/datatype/datatype.hpp"
#include "mpi/partitioned/requests.hpp"
#include "mpi/profile/notes.hpp"
#include "p2p/waiting/polls.hpp"

namespace weft {
namespace {

Buffer all_partitions(const void* base, int partitions, Count count, const Datatype& type) {
  Count total = 0;
  if (__builtin_mul_overflow(count, partitions, &total)) {
    fail(MPI_ERR_COUNT, "{} partitions of {} items are more than fit 64 bits", partitions, count);
  }
  return checked_buffer(base, total, type, "buf");
}

template <class Kind, class Action>
void with_request(MPI_Request handle, const char* maker, Action action) {
  Request& request = request_from(handle);
  on_behalf_of(request, [&] {
    auto* found = dynamic_cast<Kind*>(&request);
    if (found == nullptr) {
      fail(MPI_ERR_REQUEST, "the request is not from {}", maker);
    }
    action(*found);
  });
}

/// The request stays active when a partition has come, so it cannot say when the polling ends.
void note_look_at_partition(const Request& receive, bool has_arrived) {
  if (has_arrived && poll_watch.remembers_polls()) {
    note_poll_ended(PollSubject::of(&receive));
  } else if (!has_arrived && poll_watch.wants_sample()) [[unlikely]] {
    note_poll(PollSubject::of(&receive), [&] { return std::vector{record_request(receive)}; });
  }
}

}  // namespace

namespace calls {

void psend_init(const void* buf, int partitions, Count count, Datatype& datatype, int dest, int tag,
                Communicator& comm, const Info* /*info*/, MPI_Request& request) {
  make_room_for_request();
  request = publish(std::make_unique<PartitionedSend>(
      all_partitions(buf, partitions, count, datatype), partitions, dest, tag, comm));
}

void precv_init(void* buf, int partitions, Count count, Datatype& datatype, int source, int tag,
                Communicator& comm, const Info* /*info*/, MPI_Request& request) {
  make_room_for_request();
  request = publish(std::make_unique<PartitionedReceive>(
      all_partitions(buf, partitions, count, datatype), partitions, source, tag, comm));
}

void pready_list(int length, const int array_of_partitions[], MPI_Request request) {
  with_request<PartitionedSend>(request, "MPI_Psend_init", [&](PartitionedSend& send) {
    send.mark_ready(std::span(array_of_partitions, length));
  });
}

void pready_range(int partition_low, int partition_high, MPI_Request request) {
  with_request<PartitionedSend>(request, "MPI_Psend_init", [&](PartitionedSend& send) {
    send.mark_ready(partition_low, partition_high);
  });
}

void pready(int partition, MPI_Request request) {
  pready_list(1, &partition, request);
}

void parrived(MPI_Request request, int partition, int& flag) {
  flag = 1;
  if (request != MPI_REQUEST_NULL) {
    with_request<PartitionedReceive>(request, "MPI_Precv_init", [&](PartitionedReceive& receive) {
      if (!receive.has_arrived(partition)) {
        poll();
        flag = receive.has_arrived(partition) ? 1 : 0;
      }
      if (flag == 0 && profiling) [[unlikely]] {
        note_in_vain({&request, 1});
      }
      note_look_at_partition(receive, flag != 0);
    });
  }
}

}  // namespace calls
}  // namespace weft
