// A split collective, from its beginning until its end. Its io may complete it in between.
#pragma once

#include <optional>

#include "mpi/file/access.hpp"

namespace weft {

class SplitAccess : private weft_completion {
 public:
  /// All but the destructor are collective. That waits until the io is done with the access.
  SplitAccess(File& file, Direction direction, Start start, const Buffer& memory);
  SplitAccess(const SplitAccess&) = delete;
  ~SplitAccess() { await_io(); }

  void begin();
  /// Returns what `Access::deliver` does.
  Count end();

 private:
  void note_end(weft_status status);
  void await_io() const;

  File& file_;
  bool reads_at_own_pointer_;
  Access access_;
  /// While the io has the access.
  std::optional<PendingAccesses::Ticket> ticket_;
  std::optional<Error> failure_;
  std::optional<Count> delivered_;
};

}  // namespace weft
