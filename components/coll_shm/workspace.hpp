// A communicator's common memory, divided into lanes: one for its blocking calls, one for its
// nonblocking calls, and a few that persistent calls hold, as those may start in any order.
#pragma once

#include <vector>

#include "common_memory.hpp"
#include "plan.hpp"

namespace weft::shm {

class Workspace {
 public:
  /// Collective. Null on every rank if the memory cannot be shared. `plans` counts the calls that
  /// this rank has been asked to plan so far.
  static std::unique_ptr<Workspace> open(weft_communicator* communicator, std::uint64_t plans);
  Workspace(weft_communicator* communicator, std::unique_ptr<CommonMemory> common,
            std::vector<weft_doorbell*> doorbells, std::unique_ptr<Tree> tree);
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace();

  Lane& blocking() { return blocking_; }
  /// Null on every rank if the call is left to others.
  std::unique_ptr<Plan> plan(const weft_coll_call& call, bool persistent);

 private:
  static constexpr std::size_t persistent_lanes = 4;

  /// Says which persistent call holds a lane. It lies in the common memory's cleared part.
  struct Tenancy {
    /// In the high half, the last call that has asked for the lane; in the low, the last to get it.
    std::atomic<std::uint64_t> calls;
    /// Counts the plans that ranks have discarded.
    std::atomic<std::uint64_t> departures;
  };

  Queue& queue(std::size_t index);
  bool claim(Tenancy& tenancy, std::uint64_t tenants);

  std::unique_ptr<CommonMemory> common_;
  std::vector<weft_doorbell*> doorbells_;
  std::unique_ptr<Tree> tree_;
  Lane blocking_;
  /// Each is made on first use. The last is for nonblocking calls.
  std::array<std::unique_ptr<Queue>, persistent_lanes + 1> queues_;
  std::uint32_t persistent_calls_ = 0;
  /// How many persistent calls each lane has had.
  std::array<std::uint64_t, persistent_lanes> tenants_{};
};

}  // namespace weft::shm
