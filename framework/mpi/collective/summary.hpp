// What a rank tells others about its collective call under `mpi_check`, and how two must agree.
#pragma once

#include <weft/coll.h>

#include <array>

#include "mpi/communicator/communicator.hpp"
#include "p2p/message/signature.hpp"

namespace weft {

struct CallSummary {
  static constexpr int no_root = -3;

  /// Of the call in progress, and of one block, which may be null.
  CallSummary(const weft_coll_call& described, const weft_buffer* block);
  CallSummary() = default;

  std::array<char, 48> call{};
  int root = no_root;
  /// -1 if it has none on this rank.
  int operation = -1;
  /// 1 for MPI_IN_PLACE and 0 without. -1 if the ranks may differ in that, or if it is not known.
  int in_place = -1;
  Count items = 0;
  Count size = 0;
  Signature signature;
};

/// What the blocks of two summaries are to each other.
enum class Relation : std::uint8_t {
  alike,  ///< Arguments that must be the same on both ranks.
  sent,   ///< The other rank sends, and this one receives.
  edges   ///< There are no blocks. `items` counts the graph's edges from the other rank to this.
};

/// The other of two ranks whose summaries are compared.
struct Counterpart {
  int rank;
  /// Whether it is in the remote group of an intercommunicator.
  bool remote;
  Relation relation;
  /// Of a neighbourhood collective: the how-manieth block from that rank it is, if it has several.
  int ordinal = 0;

  Peer& peer(const Communicator& communicator) const {
    return (remote ? communicator.peer_group() : communicator.group()).peer(rank);
  }
};

/// Ends the job unless they agree.
void compare_summaries(const Communicator& communicator, const CallSummary& own,
                       const Counterpart& other, const CallSummary& theirs);

}  // namespace weft
