// Reduce and allreduce, on arrays of the datatype's elements.
#include <cstring>
#include <optional>
#include <weft/coll/butterfly.hpp>

#include "collectives.hpp"
#include "tuning.hpp"

namespace weft::shm {
namespace {

/// Combines one array from each rank, with the brackets that every component uses.
template <class Source>
class Combination {
 public:
  /// `source(rank)` is that rank's array.
  Combination(int ranks, weft_kernel kernel, Count extent, Source source)
      : butterfly_(ranks), kernel_(kernel), extent_(extent), source_(source) {}

  /// `out` may be one of the sources: only the last step writes it.
  void into(std::byte* out, Count count) {
    // Nothing waits in here, so all threads can share this.
    alignas(64) static std::array<std::byte, 2 * levels * stretch> spare;
    for_pieces(count, count * extent_ <= stretch ? count : stretch / extent_, [&](Range part) {
      offset_ = part.begin * extent_;
      count_ = part.size();
      value_of(0, butterfly_.corners, out + offset_, spare.data());
    });
  }

 private:
  /// Partial results are this long at most, and so stay in the first-level cache.
  static constexpr Count stretch = 4096;
  static constexpr Count levels = std::bit_width(unsigned{Signature::most_ranks});

  /// The result for a run of corners: in `out`, unless it is a single rank's own array.
  const std::byte* value_of(int first, int corners, std::byte* out, std::byte* spare) const {
    if (corners > 1) {
      const int half = corners / 2;
      const std::byte* left = value_of(first, half, spare, spare + stretch);
      const std::byte* right = value_of(first + half, half, spare + stretch, spare + 2 * stretch);
      kernel_(left, right, out, count_);
      return out;
    }
    const int rank = butterfly_.member_at(first);
    if (!butterfly_.paired(rank)) {
      return source_(rank) + offset_;
    }
    kernel_(source_(rank) + offset_, source_(rank + 1) + offset_, out, count_);
    return out;
  }

  Butterfly butterfly_;
  weft_kernel kernel_;
  Count extent_;
  Source source_;
  Count offset_ = 0;
  Count count_ = 0;
};

/// One rank's part in reducing arrays of `count` elements.
struct Reduction {
  Workspace& workspace;
  Signature signature;
  const weft_datatype* element;
  weft_kernel kernel;
  Count count;
  const std::byte* input;
  std::byte* output;

  void run() const {
    // With two ranks, slices would save no copy. Without a CPU each, they save only an allreduce's
    // repeated work, and a round costs more.
    const Count extra_work = (workspace.ranks - 2) * bytes(count);
    const bool sliced = workspace.crowded ? signature.kind == WEFT_COLL_ALLREDUCE &&
                                                extra_work / 4 > tuning.slice_threshold
                                          : extra_work > tuning.slice_threshold;
    const Count longest =
        bytes(count) <= tuning.piece_size ? count : tuning.piece_size / element->extent;
    for_pieces(count, longest, [&](Range piece) {
      if (sliced) {
        reduce_in_slices(piece);
      } else {
        reduce_whole(piece);
      }
    });
  }

  bool gets_result() const {
    return signature.kind == WEFT_COLL_ALLREDUCE ||
           static_cast<int>(signature.root) == workspace.rank;
  }
  Count bytes(Count elements) const { return elements * element->extent; }

  /// Leaves the padding of a pair such as MPI_DOUBLE_INT alone.
  void copy(const std::byte* from, std::byte* to, Count elements) const {
    if (element->dense == 0) [[unlikely]] {
      const weft_buffer source{const_cast<std::byte*>(from), elements, element};
      const weft_buffer target{to, elements, element};
      check(host->data->copy(&source, &target));
    } else if (elements != 0) {
      std::memcpy(to, from, bytes(elements));
    }
  }

  /// Combines a part of the piece that every rank has posted in `round`.
  void combine(const Round& round, Range piece, Range part, std::byte* out) const {
    Combination(workspace.ranks, kernel, element->extent, [&](int rank) {
      return rank == workspace.rank ? input + bytes(part.begin)
                                    : round.data(rank) + bytes(part.begin - piece.begin);
    }).into(out, part.size());
  }

  /// One round: whoever wants the result works all of it out.
  void reduce_whole(Range piece) const {
    const bool read_by_others = signature.kind == WEFT_COLL_ALLREDUCE || !gets_result();
    Round round(workspace, signature, bytes(piece.size()));
    round.post([&](std::byte* to) {
      copy(input + bytes(piece.begin), to, read_by_others ? piece.size() : 0);
    });
    if (gets_result()) {
      round.await_all();
      combine(round, piece, piece, output + bytes(piece.begin));
    }
  }

  /// Two rounds: each rank works out one slice, and shows it to the others.
  void reduce_in_slices(Range piece) const {
    const auto slice_of = [&](int rank) { return piece.part(rank, workspace.ranks); };
    const Range own = slice_of(workspace.rank);
    std::optional<Round> operands(std::in_place, workspace, signature, bytes(piece.size()));
    operands->post([&](std::byte* to) {
      copy(input + bytes(piece.begin), to, own.begin - piece.begin);
      copy(input + bytes(own.end), to + bytes(own.end - piece.begin), piece.end - own.end);
    });
    operands->await_all();

    Round results(workspace, signature,
                  bytes((piece.size() + workspace.ranks - 1) / workspace.ranks));
    results.post([&](std::byte* to) { combine(*operands, piece, own, to); });
    operands.reset();
    if (gets_result()) {
      results.await_all();
      for (int rank = 0; rank < workspace.ranks; ++rank) {
        const Range slice = slice_of(rank);
        copy(results.data(rank), output + bytes(slice.begin), slice.size());
      }
    }
  }
};

/// For a type that is not an array of its elements, goes through a copy that is.
void reduce_through_array(Reduction reduction, const weft_coll_call& call) {
  const auto memory = std::make_unique_for_overwrite<std::byte[]>(reduction.bytes(reduction.count));
  const weft_buffer array{memory.get(), reduction.count, reduction.element};
  check(host->data->copy(&call.send.buffer, &array));
  reduction.input = reduction.output = memory.get();
  reduction.run();
  if (reduction.gets_result()) {
    check(host->data->copy(&array, &call.receive.buffer));
  }
}

}  // namespace

weft_status reduce(Workspace& workspace, const weft_coll_call& call) {
  const weft_buffer& mine = call.send.buffer;
  const weft_datatype& type = *mine.type;
  const Signature signature = signature_of(call);
  const Count size = size_of(mine);
  if (size == 0 || (workspace.ranks == 2 && size >= tuning.pair_reduce_limit)) {
    meet(workspace, signature);
    return size == 0 ? WEFT_OK : WEFT_DECLINED;
  }
  const bool predefined = type.element == &type;
  const Reduction reduction{
      workspace,
      signature,
      type.element,
      host->data->kernel(call.operation, &type),
      predefined ? mine.count : size / type.element->size,
      static_cast<const std::byte*>(offset_by(mine.base, type.true_lower_bound)),
      static_cast<std::byte*>(offset_by(call.receive.buffer.base, type.true_lower_bound))};
  if (predefined || (type.dense != 0 && type.element->dense != 0)) {
    reduction.run();
  } else {
    reduce_through_array(reduction, call);
  }
  return WEFT_OK;
}

}  // namespace weft::shm
