// The way to a job's board, as mpirun writes it into `board_variable`.
#pragma once

#include <fmt/core.h>

#include <sstream>
#include <string>

#include "system/loan.hpp"

namespace weft {

struct BoardAddress {
  pid_t pid = 0;
  int descriptor = -1;
  SocketAddress lender;

  /// The label of the board's file.
  std::string label() const { return fmt::format("weft board {:016x}", lender.name); }

  std::string text() const {
    const SocketAddress::Secret& secret = lender.secret;
    return fmt::format("{} {} {} {} {} {} {}", pid, descriptor, lender.name, secret[0], secret[1],
                       secret[2], secret[3]);
  }
};

/// Empty if the board is out of reach.
inline Descriptor open_board(const std::string& text) {
  BoardAddress address;
  std::istringstream words(text);
  words.imbue(std::locale::classic());
  words >> address.pid >> address.descriptor >> address.lender.name;
  for (std::uint32_t& word : address.lender.secret) {
    words >> word;
  }
  Descriptor board = open_through_proc(address.pid, address.descriptor, address.label());
  return board ? std::move(board) : borrow(address.lender);
}

}  // namespace weft
