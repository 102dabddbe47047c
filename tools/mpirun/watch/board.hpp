// mpirun's side of a job's board, on which ranks post long waits and crashes.
#pragma once

#include <span>
#include <string>
#include <weft/descriptor.hpp>

#include "observe/board.hpp"
#include "observe/board_address.hpp"
#include "profile/reading.hpp"
#include "system/waiting.hpp"

namespace weft::mpirun {

class Board {
 public:
  explicit Board(long ranks);
  Board(const Board&) = delete;
  ~Board();

  /// The value of `board_variable`.
  std::string address() const;
  /// Readable when a rank that cannot see into our /proc asks for the board. It may be -1.
  int requests() const { return lender_.descriptor(); }
  void answer_request();
  Notice& notice(int rank) { return notices_[rank]; }
  bool is_resting(int rank) const { return notices_[rank].resting; }
  void end_rest(int rank) { notices_[rank].resting = false; }
  bool has_begun(int rank) const { return notices_[rank].has_begun; }
  bool has_lost_peer(int rank) const { return notices_[rank].lost_peer; }
  /// That of the process which called MPI_Init, or 0 if it is not known.
  pid_t pid_of(int rank) const { return notices_[rank].pid; }
  void note_end(int rank) {
    reinterpret_cast<EndMark*>(notices_.data() + notices_.size())[rank] = true;
  }
  void note_death(int rank) { notices_[rank].died_at = monotonic_time(); }
  std::vector<RankProfile> profiles(std::span<const int> only = {}) const {
    return read_profiles(file_.get(), notices_, only);
  }
  /// Lines to follow the news of its death, each after a line end. Empty if it left none.
  std::string crash(int rank) const;

 private:
  SecretSocket lender_ = SecretSocket::listen();
  Descriptor file_;
  std::span<Notice> notices_;
};

}  // namespace weft::mpirun
