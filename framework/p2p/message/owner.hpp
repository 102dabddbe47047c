// What the message layer knows of the communicators, windows and files above it.
#pragma once

#include "observe/records.hpp"
#include "p2p/message/envelope.hpp"
#include "p2p/message/failure.hpp"
#include "support/ref.hpp"

namespace weft {

/// An object to which requests and messages belong.
class Owner : public Counted {
 public:
  /// These two are for reports. The second is the process that its messages call `source`.
  virtual ObjectRecord record() const { return {}; }
  virtual ProcessRecord record_of_source(int /*source*/) const { return {}; }

  /// Why its messages of that use can no longer be counted on, or null. It stays so, and every
  /// other member comes to find the same. Nobody asks unless the process is `troubled`.
  virtual const Failure* interruption(ContextUse /*use*/) const { return nullptr; }
  /// Why one of its processes has failed, or null if none has.
  virtual const std::string* loss_of_member() const { return nullptr; }
  /// A component's message or wait has needed a process that is dead.
  virtual void note_loss(const std::string& /*reason*/) const {}
};

}  // namespace weft
