// The lending socket and its thread, which needs neither the gate nor any state of MPI's.
#include "runtime/launcher/lending.hpp"

#include <poll.h>
#include <pthread.h>

#include <atomic>
#include <mutex>
#include <optional>
#include <weft/library_start.hpp>

#include "mca/report.hpp"
#include "runtime/launcher/launcher.hpp"
#include "support/immortal.hpp"
#include "system/file_identity.hpp"
#include "system/loan.hpp"

namespace weft {
namespace {

struct Lending {
  std::mutex mutex;  ///< Over starting and closing.
  SecretSocket socket;
  FileIdentity identity;
  std::atomic<int> segment = -1;
  std::optional<pthread_t> thread;
  /// Whether the launcher has been asked to tell every process on the machine to lend.
  std::atomic<bool> call_has_gone_out = false;
};
constinit Immortal<Lending> lending;

/// Sending to the socket fails from now on, and polling it reports a hang-up.
void refuse_borrowers() {
  shutdown(lending->socket.descriptor(), SHUT_RDWR);
}

void* answer_borrowers(void* /*nothing*/) {
  // Naming another thread goes through /proc, which may show other pids than ours.
  pthread_setname_np(pthread_self(), "weft lending");
  pollfd awaited{lending->socket.descriptor(), POLLIN, 0};
  while (::poll(&awaited, 1, -1) < 0 ||
         (awaited.revents == POLLIN && lend(lending->socket, lending->segment))) {
  }
  // The queue goes too: a borrower that found it full would go on waiting for room.
  refuse_borrowers();
  while (lending->socket.receive()) {
  }
  return nullptr;
}

/// Peers learn of a process's end from its socket's, so a forked child must not keep that open.
void forget_lending_in_child() {
  if (!lending->identity.still_holds()) {
    lending->socket.disown();
  }
  lending->socket = {};
  lending->thread.reset();
  lending->mutex.unlock();
}

}  // namespace

bool open_lending() {
  const std::lock_guard lock(lending->mutex);
  lending->socket = SecretSocket::listen();
  lending->identity = FileIdentity(lending->socket.descriptor());
  [[maybe_unused]] static const int once = pthread_atfork(
      [] { lending->mutex.lock(); }, [] { lending->mutex.unlock(); }, forget_lending_in_child);
  return static_cast<bool>(lending->socket);
}

SocketAddress lending_address() {
  return lending->socket.address();
}

void start_lending() {
  const std::lock_guard lock(lending->mutex);
  if (!lending->socket || lending->thread) {
    return;
  }
  const LibrarySignals signals;
  pthread_t thread{};
  if (const int error = pthread_create(&thread, nullptr, answer_borrowers, nullptr); error != 0) {
    warn(
        fmt::format("cannot start the thread that shares memory with other containers: {}; check "
                    "'ulimit -u'",
                    system_reason(error)));
    lending->socket = {};
    return;
  }
  lending->thread = thread;
}

void offer_to_borrowers(int segment) {
  lending->segment = segment;
}

void answer_call_to_lend() {
  if (const std::lock_guard lock(lending->mutex); lending->socket) {
    lending->call_has_gone_out = true;
  }
  start_lending();
}

void close_lending() {
  const std::lock_guard lock(lending->mutex);
  if (lending->thread) {
    refuse_borrowers();
    pthread_join(*std::exchange(lending->thread, std::nullopt), nullptr);
  }
  lending->socket = {};
}

Descriptor borrow_segment(const SocketAddress& lender) {
  return borrow(lender, [](int attempts) {
    if (!lending->call_has_gone_out.exchange(true) || attempts > 0) {
      start_lending();
      launcher::call_to_lend();
    }
  });
}

}  // namespace weft
