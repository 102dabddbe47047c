// Holding the ranks' collective calls against each other. Each rank tells its right neighbour what
// it has called, which needs no waiting. A blocking call then also compares every block's two ends.
#include "mpi/collective/check.hpp"

#include "mca/report.hpp"
#include "mpi/base/text.hpp"
#include "mpi/collective/selection.hpp"
#include "mpi/datatype/datatype.hpp"
#include "mpi/diagnosis/diagnosis.hpp"
#include "mpi/diagnosis/words.hpp"
#include "p2p/protocol/receive.hpp"
#include "p2p/protocol/send.hpp"
#include "p2p/waiting/wait.hpp"
#include "runtime/launcher/fatal.hpp"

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

struct Block {
  Count items = 0;
  Count size = 0;
  Signature signature;

  Block() = default;
  explicit Block(const weft_buffer& buffer)
      : items(buffer.count),
        size(buffer.type != nullptr ? Buffer(buffer).size() : 0),
        signature(signature_of(Buffer(buffer))) {}
};

/// What is the same on every rank.
struct Summary {
  std::array<char, 48> call{};
  int root = 0;
  int operation = 0;
  /// Empty if the ranks' blocks may differ.
  Block block;
};

bool has_varying_blocks(weft_coll_kind kind) {
  return kind == WEFT_COLL_GATHERV || kind == WEFT_COLL_SCATTERV || kind == WEFT_COLL_ALLGATHERV ||
         kind == WEFT_COLL_ALLTOALLV || kind == WEFT_COLL_REDUCE_SCATTER ||
         kind == WEFT_COLL_NEIGHBORS;
}

Summary summarise(const weft_coll_call& call) {
  Summary summary{.root = call.root,
                  .operation = call.operation != nullptr ? call.operation->id : 0};
  const std::string_view name = current_call;
  copy_text(name.substr(0, name.size() - (name.ends_with("_c") ? 2 : 0)), summary.call.data(),
            summary.call.size());
  if (!has_varying_blocks(call.kind)) {
    summary.block = Block(call.kind == WEFT_COLL_SCATTER ? call.receive.buffer : call.send.buffer);
  }
  return summary;
}

/// The two ends, in words, are such as "rank 0 passes".
void compare_blocks(const std::string& where, const std::string& one, const Block& first,
                    const std::string& other, const Block& second) {
  if (const std::optional<Disagreement> found =
          compare_signatures(first.signature, second.signature)) {
    report_mistake(MPI_ERR_TYPE, fmt::format("{}: the datatype differs: {} {}, but {} {}", where,
                                             one, found->first_type, other, found->second_type));
  }
  if (first.size != second.size) {
    report_mistake(
        MPI_ERR_COUNT,
        fmt::format("{}: the count differs: {} {} ({} bytes), but {} {} ({} bytes)", where, one,
                    first.items, first.size, other, second.items, second.size));
  }
}

/// Lives until its neighbour's summary has come.
class Comparison : private weft_completion {
 public:
  Comparison(Communicator& communicator, const Summary& own, Form form)
      : communicator_(&communicator), own_(own) {
    const int left = (communicator.rank() + communicator.size() - 1) % communicator.size();
    neighbour_ = communicator.peer(left).describe();
    auto receive = std::make_unique<PeerReceive>(
        communicator.peer(left), Envelope{communicator.context_for(ContextUse::checks), left},
        Buffer(&theirs_, sizeof theirs_, Datatype::byte()));
    receive->activate();
    receive->start();
    done = [](weft_completion* self, weft_status /*status*/) {
      or_fatal([&] { std::unique_ptr<Comparison>(static_cast<Comparison*>(self))->compare(); });
    };
    if (form.mode == Form::blocking) {
      finish_request(*receive, "the other ranks");
    }
    pending_ = std::move(receive);
  }

  /// May destroy this object.
  void conclude() { pending_->active() ? pending_.release()->detach(this) : done(this, WEFT_OK); }

 private:
  void compare() const {
    const std::string self = Peer::self().describe();
    if (own_.call != theirs_.call) {
      report_mistake(MPI_ERR_NOT_SAME,
                     fmt::format("the collective calls on {} differ: {} calls {}, but {} calls {}",
                                 communicator_->label(), neighbour_, theirs_.call.data(), self,
                                 own_.call.data()));
    }
    const std::string where = fmt::format("{} on {}", own_.call.data(), communicator_->label());
    if (own_.root != theirs_.root) {
      report_mistake(MPI_ERR_ROOT,
                     fmt::format("{}: the root differs: {} passes {}, but {} passes {}", where,
                                 neighbour_, theirs_.root, self, own_.root));
    }
    if (own_.operation != theirs_.operation) {
      report_mistake(MPI_ERR_OP,
                     fmt::format("{}: the op differs: {} passes {}, but {} passes {}", where,
                                 neighbour_, operation_names.at(theirs_.operation), self,
                                 operation_names.at(own_.operation)));
    }
    compare_blocks(where, neighbour_ + " passes", theirs_.block, self + " passes", own_.block);
  }

  Ref<Communicator> communicator_;
  std::string neighbour_;
  Summary own_;
  Summary theirs_;
  std::unique_ptr<Request> pending_;
};

void tell_right_neighbour(Communicator& communicator, const Summary& summary) {
  static_assert(sizeof summary <= WEFT_BTL_MIN_PAYLOAD);
  Peer& right = communicator.peer((communicator.rank() + 1) % communicator.size());
  if (const std::string* loss = right.failure()) {
    fatal(MPI_ERR_PROC_ABORTED, *loss);
  }
  Channel::of(right).post_eager({communicator.context_for(ContextUse::checks), communicator.rank()},
                                bytes_of(summary));
}

/// The block that goes from `sender` to `receiver`, as the given side of the call has it.
Block block_between(const weft_coll_call& call, bool sending, int sender, int receiver) {
  const weft_coll_side& side = sending ? call.send : call.receive;
  const auto block = [&](bool moves, int index) {
    return moves ? Block(weft_coll_block(&side, index)) : Block();
  };
  switch (call.kind) {
    case WEFT_COLL_GATHER:
    case WEFT_COLL_GATHERV:
      return block(receiver == call.root, sending ? 0 : sender);
    case WEFT_COLL_SCATTER:
    case WEFT_COLL_SCATTERV:
      return block(sender == call.root, sending ? receiver : 0);
    case WEFT_COLL_ALLGATHER:
    case WEFT_COLL_ALLGATHERV:
      return block(true, sending ? 0 : sender);
    case WEFT_COLL_ALLTOALL:
    case WEFT_COLL_ALLTOALLV:
      return block(true, sending ? receiver : sender);
    default:
      return block(call.kind == WEFT_COLL_REDUCE_SCATTER, sending ? receiver : 0);
  }
}

void compare_both_ends(Communicator& communicator, const weft_coll_call& call) {
  std::vector<Block> sent(communicator.size());
  std::vector<Block> coming(communicator.size());
  for (int rank = 0; rank < communicator.size(); ++rank) {
    sent[rank] = block_between(call, true, communicator.rank(), rank);
  }
  const auto side = [](std::vector<Block>& blocks) {
    return weft_coll_side{{blocks.data(), sizeof(Block), &Datatype::byte()}};
  };
  Selection::run(communicator,
                 {.kind = WEFT_COLL_ALLTOALL, .send = side(sent), .receive = side(coming)});
  for (int rank = 0; rank < communicator.size(); ++rank) {
    // Naming a rank makes its peer, so that is done only for a mistake.
    const Block room = block_between(call, false, rank, communicator.rank());
    if (coming[rank].size != room.size ||
        compare_signatures(coming[rank].signature, room.signature)) {
      compare_blocks(fmt::format("{} on {}", current_call, communicator.label()),
                     communicator.peer(rank).describe() + " sends", coming[rank],
                     Peer::self().describe() + " receives", room);
    }
  }
}

}  // namespace

void check_collective(Communicator& communicator, const weft_coll_call& call, Form form) {
  if (communicator.is_inter()) {
    return;
  }
  note_collective(communicator.context());
  const Summary own = summarise(call);
  tell_right_neighbour(communicator, own);
  (new Comparison(communicator, own, form))->conclude();
  if (form.mode == Form::blocking) {
    // No rank gets past a barrier while another has found a mistake.
    const weft_coll_call barrier{.kind = WEFT_COLL_BARRIER};
    Selection::run(communicator, barrier);
    if (call.kind >= WEFT_COLL_GATHER &&
        (call.kind <= WEFT_COLL_ALLTOALLV || call.kind == WEFT_COLL_REDUCE_SCATTER)) {
      compare_both_ends(communicator, call);
      Selection::run(communicator, barrier);
    }
  }
}

}  // namespace weft
