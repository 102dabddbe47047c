// Keeping UCX from the transports that look into another process, where that may be refused. UCX
// checks the PID and IPC namespaces itself, but takes any other refusal for a fatal error.
#pragma once

#include <string>

namespace weft::ucx {

/// Whether this process is in a user namespace, or is not dumpable.
bool may_be_isolated();

/// Takes `posix` and `cma` out of a value of UCX_TLS. Shared memory is then `sysv`.
std::string without_intrusive_transports(const std::string& transports);

}  // namespace weft::ucx
