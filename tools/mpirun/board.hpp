// mpirun's side of a job's board, on which ranks post long waits and crashes.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <weft/descriptor.hpp>

#include "runtime/board.hpp"

namespace weft::mpirun {

class Board {
 public:
  explicit Board(long ranks);
  Board(const Board&) = delete;
  ~Board();

  /// The value of `board_variable`.
  std::string path() const;
  /// Nothing unless the rank has been waiting for a while.
  std::optional<Standstill> standstill(int rank) const;
  /// Lines to follow the news of its death, each after a line end. Empty if it left none.
  std::string crash(int rank) const;

 private:
  Descriptor file_;
  std::span<Notice> notices_;
};

}  // namespace weft::mpirun
