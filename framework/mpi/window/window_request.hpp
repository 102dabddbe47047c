// The request of MPI_Rput and its kin.
#pragma once

#include "mpi/datatype/datatype.hpp"
#include "mpi/window/window.hpp"
#include "p2p/message/request.hpp"
#include "runtime/progress/gate.hpp"

namespace weft {

class WindowRequest final : public ComponentRequest {
 public:
  /// The items are those at the target. Their count has yet to be checked, and may be absurd.
  WindowRequest(Window& window, int target, Count items, const Datatype& type)
      : target_(target), bytes_(static_cast<Count>(static_cast<std::uint64_t>(items) * type.size)) {
    owner = &window;
  }

 private:
  const void* any_entry() const override { return static_cast<const Window&>(*owner).any_entry(); }
  std::optional<WaitRecord> record() const override {
    return WaitRecord{{owner->record(), owner->record_of_source(target_)},
                      WaitRecord::Kind::one_sided,
                      bytes_,
                      std::string_view(made_by_)};
  }

  int target_;
  Count bytes_;
  const char* made_by_ = current_call;
};

}  // namespace weft
