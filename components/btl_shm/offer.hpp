// A long message that waits for its receiver, and the ticket by which the receiver finds it.
#pragma once

#include <weft/copy/engine.hpp>

#include "endpoint.hpp"

struct weft_offer {
  weft::shm::Runs runs;
  weft::shm::Endpoint* endpoint = nullptr;
  /// Its place among this process's offers, and that of its passage if it uses one.
  std::uint32_t number = 0;
  weft::CopyChooser::Choice choice;

  // The rest is for two copies.
  weft::shm::RunCursor cursor{runs};
  /// A bit for each block of its window.
  std::uint64_t blocks = 0;
  /// What takes the place of the block that is being filled.
  std::optional<weft::shm::Cell> cell{};
  weft::shm::CellParity lent{};
  bool awaits_window = false;
  std::uint64_t staged = 0;
  /// The passage's, as last read.
  std::uint64_t taken = 0;
  std::int64_t nanoseconds = 0;
};

namespace weft::shm {

struct Ticket {
  MemoryDescription source;
  std::uint64_t offer;
  std::uint32_t number;
  /// The sender's ring in the receiver's inbox, where their Transfer lies.
  std::uint32_t ring;
  Copies copies;
  bool timed;
};

}  // namespace weft::shm
