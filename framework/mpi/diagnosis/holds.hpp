// MPI lets a standard send wait for its receive, and a collective call for every rank. `mpi_check`
// holds them back for so long, and a program that relies on anything else then deadlocks.
//
// Not every deadlock gets a verdict. So once the program has waited or polled for one hold for
// `mpi_check_patience`, the rank warns and holds back no more of that kind.
#pragma once

#include <mpi.h>

#include <cstdint>
#include <span>
#include <string>

#include "observe/held.hpp"
#include "p2p/message/request.hpp"
#include "system/waiting.hpp"

namespace weft {

enum class Held : std::uint8_t { nothing, send, collective };

class Vigil;

/// A part of a request that may be held back.
class Hold {
 public:
  /// Null unless there is a request, which is active and has one.
  static Hold* of(Request* request) {
    return request != nullptr && request->active() ? dynamic_cast<Hold*>(request) : nullptr;
  }

  /// Comes now and then while the program waits for the request, or tests it. It may complete it.
  virtual Held look(const Vigil& vigil) = 0;
  /// The program will not wait for the request. This may complete it.
  virtual void let_go() = 0;

 protected:
  ~Hold() = default;
};

/// How long the program has been asking for one hold.
class HoldPatience {
 public:
  explicit HoldPatience(Held kind) : kind_(kind) {}

  /// The first question starts the clock.
  bool is_spent();
  void reset() { since_ = 0; }
  /// Leaves this fraction of the whole.
  void renew(int divisor);
  /// Whether this rank still holds back anything of its kind.
  bool is_any() const;
  /// Warns, and ends all holds of its kind. `awaited` completes "has waited for ...".
  void give_up(const Vigil& vigil, const std::string& awaited) const;

 private:
  Held kind_;
  Nanoseconds since_ = 0;
};

/// Lives through one wait or test, and has the holds of its requests look at how things stand.
class Vigil {
 public:
  /// For a wait or a test of the program's. The handles may change meanwhile.
  explicit Vigil(std::span<const MPI_Request> handles);
  /// For a blocking call.
  explicit Vigil(Request& request);
  Vigil(const Vigil&) = delete;
  Vigil& operator=(const Vigil&) = delete;
  ~Vigil();

  const char* call() const { return call_; }
  /// Whether the call ends only when each request has, and no thread can cancel one first.
  bool is_final() const { return is_final_; }

 private:
  friend class Vigils;

  void begin();
  void look();
  void count(HeldWaits now);

  std::span<const MPI_Request> handles_;
  Request* request_ = nullptr;
  const char* call_;
  bool is_final_;
  bool has_holds_ = false;
  bool listed_ = false;
  HeldWaits counted_;
};

void start_holds();

}  // namespace weft
