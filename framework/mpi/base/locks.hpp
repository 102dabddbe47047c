// The standard lets any thread make some calls, such as those on infos and error codes, whatever
// the thread level and whatever other threads are doing. Below MPI_THREAD_MULTIPLE the gate cannot
// keep such calls apart from the others, so two locks do. They are taken in the order AnytimeLock,
// the gate, TablesLock.
#pragma once

#include <optional>

#include "runtime/progress/gate.hpp"

namespace weft {

/// Makes the calls that work before MPI_Init take turns, when the gate is no lock.
class AnytimeLock {
 public:
  AnytimeLock();
  AnytimeLock(const AnytimeLock&) = delete;
  AnytimeLock& operator=(const AnytimeLock&) = delete;
  ~AnytimeLock();

  /// Lets go of the lock, if this thread has it, round a user's callback. It follows an Outside.
  class Pause {
   public:
    Pause();
    Pause(const Pause&) = delete;
    Pause& operator=(const Pause&) = delete;
    ~Pause();

   private:
    bool was_held_;
  };

 private:
  bool taken_;
};

/// Lasts for a call that may run beside any other. It takes the gate only if that is a lock: in the
/// other modes, a second thread of the program's would spoil it.
class Beside {
 public:
  explicit Beside(const char* call);
  Beside(const Beside&) = delete;
  Beside& operator=(const Beside&) = delete;
  ~Beside();

 private:
  AnytimeLock lock_;
  std::optional<Inside> inside_;
  const char* outer_;
};

/// The MPI call that this thread is in, with or without the gate; or null.
const char* call_in_progress();

/// Guards all that a call beside shares with other calls: the table of infos, error handlers, error
/// codes, and the growth of any table of handles. It nests, and nothing waits while it is held.
class TablesLock {
 public:
  TablesLock();
  TablesLock(const TablesLock&) = delete;
  TablesLock& operator=(const TablesLock&) = delete;
  ~TablesLock();
};

}  // namespace weft
