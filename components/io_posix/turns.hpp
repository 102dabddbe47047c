// Byte-range locks that rank 0 keeps for a file's ranks. They serve atomic mode on NFS, where a
// mount with `nolock` or `local_lock` grants every node the same lock and says nothing.
#pragma once

#include <weft/services/peers.h>

#include <cstdint>
#include <vector>

#include "notes.hpp"

namespace weft::posix {

/// What an atomic access needs to itself, or shares with readers only.
struct Claim {
  enum class Purpose : std::int64_t { reading, writing };

  std::int64_t begin = 0;
  std::int64_t end = 0;
  Purpose purpose = Purpose::reading;
};

class Turns : private weft_failure_watch {
 public:
  /// Rank 0 answers from now on, whether or not it calls MPI.
  explicit Turns(weft_communicator* communicator);
  Turns(const Turns&) = delete;
  ~Turns();

  /// Both wait for rank 0's answer, so no message outlives an access. A rank has one turn at a
  /// time. Taking one fails once rank 0 has died, or has closed the file without the others.
  void take(const Claim& claim) { check(ask(Note::take_turn, claim)); }
  void give_back() { ask(Note::give_turn_back, {}); }
  void hear(int source, Note note, const Claim& claim);

 private:
  struct Turn {
    int rank;
    Claim claim;
    bool granted;
  };

  weft_status ask(Note question, const Claim& claim);
  void tell(int rank, Note note, const Claim& claim = {});
  void grant_free_turns();

  weft_communicator* communicator_;
  int rank_;
  bool answered_ = false;
  /// Rank 0 has closed the file in that error.
  weft_status ended_in_ = WEFT_OK;
  /// On rank 0, in order of arrival. A turn waits for the earlier ones that it conflicts with,
  /// unless their ranks have died.
  std::vector<Turn> queue_;
};

}  // namespace weft::posix
