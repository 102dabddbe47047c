// A visit: a thread of the library's takes the gate for a moment, in whichever mode that is. Calls
// pay nothing for the possibility. It is implemented with the gate.
#pragma once

#include "system/waiting.hpp"

namespace weft {

/// Is called inside the gate, before the first visit.
void prepare_for_visits();

/// One thread at a time may visit. The program's threads wait at the gate meanwhile, and one that
/// is in a wait makes way. None is interrupted.
class Visit {
 public:
  explicit Visit(Nanoseconds patience);
  Visit(const Visit&) = delete;
  Visit& operator=(const Visit&) = delete;
  ~Visit();

  /// False if a call has kept the gate for all that time.
  bool is_in() const { return way_ != Way::none; }

 private:
  enum class Way { none, lock, handshake };

  Way way_ = Way::none;
};

}  // namespace weft
