// The words for each way in which two ranks' collective calls can differ.
#include "mpi/collective/summary.hpp"

#include "mpi/base/leniency.hpp"
#include "mpi/base/text.hpp"
#include "mpi/diagnosis/diagnosis.hpp"
#include "mpi/diagnosis/words.hpp"
#include "runtime/progress/gate.hpp"

namespace weft {
namespace {

constexpr std::array<const char*, WEFT_OP_COUNT> operation_names{"an operation of the program's",
                                                                 "MPI_SUM",
                                                                 "MPI_PROD",
                                                                 "MPI_MIN",
                                                                 "MPI_MAX",
                                                                 "MPI_BAND",
                                                                 "MPI_BOR",
                                                                 "MPI_BXOR",
                                                                 "MPI_LAND",
                                                                 "MPI_LOR",
                                                                 "MPI_LXOR",
                                                                 "MPI_MINLOC",
                                                                 "MPI_MAXLOC",
                                                                 "MPI_REPLACE",
                                                                 "MPI_NO_OP"};

bool has_root(weft_coll_kind kind) {
  return (kind >= WEFT_COLL_BROADCAST && kind <= WEFT_COLL_SCATTERV) || kind == WEFT_COLL_REDUCE;
}

/// MPI_Reduce_scatter and the scans leave the choice to each rank.
bool is_in_place_on_all_or_none(weft_coll_kind kind, std::string_view call) {
  return kind == WEFT_COLL_ALLREDUCE || kind == WEFT_COLL_ALLGATHER ||
         kind == WEFT_COLL_ALLGATHERV || kind == WEFT_COLL_ALLTOALL ||
         kind == WEFT_COLL_ALLTOALLV ||
         (kind == WEFT_COLL_REDUCE_SCATTER && call.find("_block") != std::string_view::npos);
}

std::string root_in_words(int root) {
  return root == WEFT_COLL_ROOT_HERE     ? "MPI_ROOT"
         : root == WEFT_COLL_ROOT_BESIDE ? "MPI_PROC_NULL"
                                         : std::to_string(root);
}

/// Whether `root`, in one group, fits what `rank` of the other group passes.
bool names_root(int root, int rank, int passed) {
  return root >= 0 && passed == (root == rank ? WEFT_COLL_ROOT_HERE : WEFT_COLL_ROOT_BESIDE);
}

}  // namespace

CallSummary::CallSummary(const weft_coll_call& described, const weft_buffer* block)
    : root(has_root(described.kind) ? described.root : no_root),
      operation(described.operation != nullptr ? described.operation->id : -1) {
  const std::string_view name = current_call;
  copy_text(name.substr(0, name.size() - (name.ends_with("_c") ? 2 : 0)), call.data(), call.size());
  // In an adapted binary, one buffer that is passed twice counts as in place too.
  if (is_in_place_on_all_or_none(described.kind, name) &&
      (described.in_place == 0 || !serves_other_abi)) {
    in_place = described.in_place != 0 ? 1 : 0;
  }
  if (block != nullptr && block->type != nullptr) {
    items = block->count;
    size = Buffer(*block).size();
    signature = signature_of(Buffer(*block));
  }
}

void compare_summaries(const Communicator& communicator, const CallSummary& own,
                       const Counterpart& other, const CallSummary& theirs) {
  const auto name = [&](const Peer& peer, int rank) {
    return communicator.is_inter() ? fmt::format("{} ({} in its group)", peer.describe(), rank)
                                   : peer.describe();
  };
  const auto differ = [&](int error_class, const char* what, const std::string& they,
                          const std::string& we) {
    report_mistake(
        error_class,
        fmt::format("{} on {}: the {} differs{}: {} {}, but {} {}", own.call.data(),
                    communicator.label(), what,
                    other.ordinal != 0
                        ? fmt::format(" in block {} of those between two neighbours", other.ordinal)
                        : "",
                    name(other.peer(communicator), other.rank), they,
                    name(Peer::self(), communicator.rank()), we));
  };
  if (own.call != theirs.call) {
    report_mistake(
        MPI_ERR_NOT_SAME,
        fmt::format("the collective calls on {} differ: {} calls {}, but {} calls {}",
                    communicator.label(), name(other.peer(communicator), other.rank),
                    theirs.call.data(), name(Peer::self(), communicator.rank()), own.call.data()));
  }
  const bool roots_agree = other.remote && own.root != CallSummary::no_root
                               ? names_root(own.root, other.rank, theirs.root) ||
                                     names_root(theirs.root, communicator.rank(), own.root)
                               : own.root == theirs.root;
  if (!roots_agree) {
    differ(MPI_ERR_ROOT, "root", "passes " + root_in_words(theirs.root),
           "passes " + root_in_words(own.root) +
               (other.remote ? "; the root must pass MPI_ROOT, the rest of its group "
                               "MPI_PROC_NULL, and the other group the root's rank"
                             : ""));
  }
  if (own.operation != theirs.operation && own.operation >= 0 && theirs.operation >= 0) {
    differ(MPI_ERR_OP, "op", fmt::format("passes {}", operation_names.at(theirs.operation)),
           fmt::format("passes {}", operation_names.at(own.operation)));
  }
  if (own.in_place != theirs.in_place && own.in_place >= 0 && theirs.in_place >= 0) {
    const auto passes = [](const CallSummary& summary) {
      return std::string(summary.in_place != 0 ? "passes MPI_IN_PLACE" : "passes a buffer");
    };
    differ(MPI_ERR_BUFFER, "sendbuf", passes(theirs),
           passes(own) + "; in this call, all ranks or none must pass MPI_IN_PLACE");
  }
  if (other.relation == Relation::edges && own.items != theirs.items) {
    differ(MPI_ERR_TOPOLOGY, "graph",
           fmt::format("has {} {} to {}", theirs.items, theirs.items == 1 ? "edge" : "edges",
                       Peer::self().describe()),
           fmt::format("has {} from {}", own.items, other.peer(communicator).describe()));
  }
  const std::string gives = other.relation == Relation::sent ? "sends" : "passes";
  const std::string takes = other.relation == Relation::sent ? "receives" : "passes";
  if (const std::optional<Disagreement> found =
          compare_signatures(theirs.signature, own.signature)) {
    differ(MPI_ERR_TYPE, "datatype", gives + " " + found->first_type,
           takes + " " + found->second_type);
  }
  if (own.size != theirs.size) {
    differ(MPI_ERR_COUNT, "count",
           fmt::format("{} {} ({} bytes)", gives, theirs.items, theirs.size),
           fmt::format("{} {} ({} bytes)", takes, own.items, own.size));
  }
}

}  // namespace weft
