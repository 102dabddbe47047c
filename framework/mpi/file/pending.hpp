// A file's nonblocking and split accesses that are still under way.
#pragma once

#include <cstdint>
#include <map>
#include <weft/plugin.hpp>

namespace weft {

class PendingAccesses {
 public:
  using Ticket = std::uint64_t;

  Ticket add(bool reads_at_own_pointer) {
    in_io_.emplace(next_, reads_at_own_pointer);
    pointer_reads_ += reads_at_own_pointer ? 1 : 0;
    return next_++;
  }
  /// The io is done with it.
  void remove(Ticket ticket) { pointer_reads_ -= in_io_.extract(ticket).mapped() ? 1 : 0; }

  /// Those that other threads start meanwhile do not hold it up.
  void await_io() const {
    wait_for(what, [this, first_new = next_] { return !has_any_before(first_new); });
  }
  /// A read that meets the end of the file pulls the own pointer back. So whatever depends on the
  /// pointer, apart from another read, waits here first.
  void await_own_pointer() const {
    if (pointer_reads_ != 0) {
      await_io();
    }
  }
  /// After this, none touches the program's memory.
  void await_delivery() const {
    wait_for(what, [this] { return undelivered == 0; });
  }

  /// The requests that are active.
  std::int64_t undelivered = 0;

 private:
  static constexpr const char* what = "the file's nonblocking accesses";

  bool has_any_before(Ticket ticket) const {
    return !in_io_.empty() && in_io_.begin()->first < ticket;
  }

  Ticket next_ = 0;
  /// Whether each reads at the own pointer.
  std::map<Ticket, bool> in_io_;
  std::int64_t pointer_reads_ = 0;
};

}  // namespace weft
