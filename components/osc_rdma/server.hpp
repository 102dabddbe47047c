// This process as the target of one other rank's operations.
#pragma once

#include <vector>

#include "held_type.hpp"
#include "outbox.hpp"

namespace weft::osc_rdma {

/// The core lets one thread in at a time, and that is what makes an update atomic. The origin has
/// checked the addresses.
class Server {
 public:
  void access(const Record& record, const std::byte* body, Outbox& answers) const;
  void take_type_part(const Record& record, const std::byte* body);

 private:
  HeldType type_;
  std::vector<std::byte> type_so_far_;
};

}  // namespace weft::osc_rdma
