// A file's one listener, and what its notes are for.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "turns.hpp"

namespace weft::posix {

/// A rank with data for an aggregator, and the offset of the next byte that it has for it.
struct Source {
  std::int64_t offset;
  int rank;
};

class Mailbox : private weft_listener {
 public:
  Mailbox();

  /// Notes that came early are heard now. It may be open already.
  void open(weft_communicator* communicator);
  /// Before the file goes.
  void close();

  /// On every rank, if there are several and any is on NFS.
  std::optional<Turns> turns;
  /// Those that have spoken up for the collective write that is starting.
  std::vector<Source> sources;

 private:
  void hear(int source, Note note, const void* payload);

  weft_communicator* communicator_ = nullptr;
};

}  // namespace weft::posix
