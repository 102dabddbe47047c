// Sessions: users of the library that need no MPI_Init and know nothing of each other.
#pragma once

#include <memory>

#include "mpi/base/error_target.hpp"
#include "mpi/base/extension.hpp"

namespace weft {

class Session : public ErrorTarget {
 public:
  static Session& from(MPI_Session handle, const char* argument = nullptr);

  void* handle_value() const override { return handle; }
  const Counted* origin() const override { return this; }

  MPI_Session handle = MPI_SESSION_NULL;
  int thread_level = MPI_THREAD_MULTIPLE;
  /// Serves the communicators that descend from its process sets.
  std::unique_ptr<Extension> send_buffer;
};

inline constinit HandleTable<Session, MPI_Session> session_handles{HandleKind::session};

inline Session& Session::from(MPI_Session handle, const char* argument) {
  return find_or_fail(session_handles, HandleKind::session, handle, argument);
}

}  // namespace weft
