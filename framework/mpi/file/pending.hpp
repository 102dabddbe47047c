// A file's nonblocking accesses that its io has yet to complete.
#pragma once

#include <cstdint>
#include <set>
#include <weft/plugin.hpp>

namespace weft {

class PendingAccesses {
 public:
  using Ticket = std::uint64_t;

  Ticket add(bool reads_at_own_pointer) {
    const Ticket ticket = next_++;
    all_.insert(ticket);
    if (reads_at_own_pointer) {
      try {
        pointer_reads_.insert(ticket);
      } catch (const std::bad_alloc&) {
        remove(ticket);
        throw;
      }
    }
    return ticket;
  }
  void remove(Ticket ticket) {
    all_.erase(ticket);
    pointer_reads_.erase(ticket);
  }

  void await_all() const { await(all_); }
  /// A read that meets the end of the file pulls the own pointer back. So whatever depends on the
  /// pointer, apart from another read, waits here first.
  void await_own_pointer() const { await(pointer_reads_); }

 private:
  /// Those that other threads start meanwhile do not hold it up.
  void await(const std::set<Ticket>& tickets) const {
    wait_for("the file's nonblocking accesses", [&tickets, first_new = next_] {
      return tickets.empty() || *tickets.begin() >= first_new;
    });
  }

  Ticket next_ = 0;
  std::set<Ticket> all_;
  std::set<Ticket> pointer_reads_;
};

}  // namespace weft
