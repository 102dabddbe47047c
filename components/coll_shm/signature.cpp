// Telling the user how two ranks' calls differ.
#include "signature.hpp"

#include <weft/plugin.hpp>

namespace weft::shm {
namespace {

std::string describe(Signature signature) {
  const Count bytes = signature.bytes();
  const int root = signature.root();
  switch (signature.kind()) {
    case WEFT_COLL_BARRIER:
      return "a barrier";
    case WEFT_COLL_BROADCAST:
      return fmt::format("a broadcast of {} bytes from rank {}", bytes, root);
    case WEFT_COLL_GATHER:
      return fmt::format("a gather to rank {}", root);
    case WEFT_COLL_GATHERV:
      return fmt::format("a gatherv to rank {}", root);
    case WEFT_COLL_SCATTER:
      return fmt::format("a scatter from rank {}", root);
    case WEFT_COLL_SCATTERV:
      return fmt::format("a scatterv from rank {}", root);
    case WEFT_COLL_ALLGATHER:
      return fmt::format("an allgather of {} bytes from each rank", bytes);
    case WEFT_COLL_ALLGATHERV:
      return "an allgatherv";
    case WEFT_COLL_ALLTOALL:
      return fmt::format("an alltoall of {} bytes between each pair", bytes);
    case WEFT_COLL_ALLTOALLV:
      return "an alltoallv or alltoallw";
    case WEFT_COLL_REDUCE:
      return fmt::format("a reduce of {} bytes to rank {}", bytes, root);
    case WEFT_COLL_ALLREDUCE:
      return fmt::format("an allreduce of {} bytes", bytes);
    case WEFT_COLL_REDUCE_SCATTER:
      return fmt::format("a reduce-scatter of {} bytes in all", bytes);
    case WEFT_COLL_SCAN:
      return fmt::format("a scan of {} bytes", bytes);
    default:
      return fmt::format("an exclusive scan of {} bytes", bytes);
  }
}

}  // namespace

void fail_mismatch(Signature mine, Signature theirs, int rank) {
  if (mine.kind() == Signature::failure || theirs.kind() == Signature::failure) {
    fail(WEFT_ERR_COUNT,
         "an earlier part of the collective has failed on another rank; all ranks must make the "
         "same collective calls in the same order, with matching amounts of data");
  }
  const bool both_scatter = mine.kind() == WEFT_COLL_REDUCE_SCATTER && theirs.kind() == mine.kind();
  const bool same_call = mine.same_call(theirs) || both_scatter;
  if (same_call && mine.bytes() == theirs.bytes()) {
    if (mine.operation() != theirs.operation()) {
      fail(WEFT_ERR_OP, "rank {} of the communicator reduces with another operation than this rank",
           rank);
    }
    fail(WEFT_ERR_COUNT,
         "rank {} of the communicator divides the result otherwise than this rank; the counts and "
         "datatypes of all ranks must describe matching amounts of data",
         rank);
  }
  fail(!same_call                      ? WEFT_ERR_OTHER
       : theirs.bytes() > mine.bytes() ? WEFT_ERR_TRUNCATE
                                       : WEFT_ERR_COUNT,
       "this rank is in {}, but rank {} of the communicator is in {}; all ranks must make the same "
       "collective calls in the same order, with matching amounts of data",
       describe(mine), rank, describe(theirs));
}

}  // namespace weft::shm
