// Taking stock of this rank, for its statement.
#pragma once

#include <span>
#include <vector>

#include "observe/folding.hpp"
#include "p2p/message/request.hpp"
#include "runtime/progress/threads_in_calls.hpp"

namespace weft {

/// What only the folders above know.
class Inventory {
 public:
  /// Those to which the program has handles, in any state.
  virtual std::vector<const Request*> held_requests() const = 0;
  /// Those that are under way without one.
  virtual std::vector<const Request*> freed_requests() const = 0;
  virtual void add_held_locks(Folding& locks) const = 0;
  /// The window whose own communicator this is, or else the communicator itself.
  virtual const Owner& user_of(const Owner& communicator) const = 0;

 protected:
  ~Inventory() = default;
};

/// Set before the first wait is reported.
inline constinit const Inventory* inventory = nullptr;

/// For a holder of the gate. Threads that wait or poll are known by themselves, and `threads` adds
/// the others. Of all the library's state, this changes nothing.
Statement take_statement(std::span<const ThreadInCall> threads);
/// All that can be said without the gate.
Statement statement_of_calls(std::span<const ThreadInCall> threads);

}  // namespace weft
