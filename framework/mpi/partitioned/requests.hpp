// Partitioned messages. A send and its receive find each other by the order in which they were
// made, and so share a context of their own. There the sender first says how it is cut, and then
// sends each partition when it is ready, as a message whose tag is its number.
#pragma once

#include <weft/services/peers.h>

#include <span>
#include <vector>

#include "data/layout.hpp"
#include "mpi/communicator/communicator.hpp"
#include "p2p/message/request.hpp"
#include "p2p/protocol/runs.hpp"

namespace weft {

/// How a send is cut.
struct Partitioning {
  Count partitions = 0;
  Count partition_size = 0;
};

class PartitionedRequest : public Request {
 protected:
  enum class Side { sending, receiving };

  /// `whole` holds every partition. `peer` may be MPI_PROC_NULL.
  PartitionedRequest(Side side, const Buffer& whole, int partitions, int peer, int tag,
                     Communicator& comm);
  ~PartitionedRequest() override;

  void cancel() override;
  void require_partition(int partition) const;
  /// The messages of one round, which complete this request when the last has ended.
  void expect_parts(Count count);
  void await_part(Count index, std::unique_ptr<Request> request);
  /// Ends parts that will never start. This may complete the request, and destroy it.
  void give_up_parts(Count count, const Failure& cause);
  bool has_setback() const { return failure() != nullptr && is_setback(failure()->error_class); }
  bool part_has_ended(Count index) const { return parts_[index].ended; }
  WaitRecord record_as(WaitRecord::Kind kind) const;
  /// Comes just before the request completes.
  virtual void conclude() {}

  Communicator& comm_;
  Buffer whole_;
  int partitions_;
  int peer_;
  int tag_;
  Context context_;

 private:
  struct Part : weft_completion {
    PartitionedRequest* request;
    bool ended;
  };

  void end_part(Part& part, weft_status status);
  void count_down(Count ended);

  Ref<const Layout> layout_;
  std::vector<Part> parts_;
  Count unfinished_ = 0;
  Pledge pledge_ = pledge_buffer(whole_, *this);
};

/// Once its receiver has died or its communicator has been revoked, it waits for no more
/// partitions, and marking them does nothing.
class PartitionedSend final : public PartitionedRequest, private weft_failure_watch {
 public:
  PartitionedSend(const Buffer& whole, int partitions, int dest, int tag, Communicator& comm);
  ~PartitionedSend() override;

  void start() override;
  std::optional<WaitRecord> record() const override;
  /// Marks none of the partitions if one is out of range, or is marked already.
  void mark_ready(std::span<const int> partitions);
  void mark_ready(int first, int last);

 private:
  void send_partition(int partition);
  [[gnu::cold]] void give_up_if_hopeless();

  std::vector<bool> ready_;
};

class PartitionedReceive final : public PartitionedRequest {
 public:
  PartitionedReceive(const Buffer& whole, int partitions, int source, int tag, Communicator& comm);
  ~PartitionedReceive() override;

  void start() override;
  std::optional<WaitRecord> record() const override;
  bool has_arrived(int partition);

 private:
  struct Introduction;

  void post_receives();
  void conclude() override;

  Ref<Introduction> sender_;
  bool posted_ = false;
  /// Takes the data if the sender's partitions end inside our items.
  std::vector<std::byte> stage_;
};

}  // namespace weft
