// The algorithms that reduce.
#pragma once

#include <vector>

#include "operands.hpp"

namespace weft::shm {

/// Reduce or allreduce, a round for each piece: whoever wants the result works all of it out.
class WholeReduction : public Operands {
 public:
  WholeReduction(const Lane& lane, const weft_coll_call& call)
      : Operands(lane, call, call.send.buffer),
        to_all_(call.kind == WEFT_COLL_ALLREDUCE),
        at_root_(!to_all_ && call.root == rank),
        pieces_(Pieces::within(to_all_ ? lane.piece_size : one_way_piece(lane, bytes(count)), count,
                               bytes(1))) {
    rounds = pieces_.count();
    flow = to_all_ ? Flow::traded : Flow::plain;
  }

  bool one_way() const { return !to_all_; }
  Count share(Count index) const { return at_root_ ? 0 : bytes(pieces_[index].size()); }
  void post(Count index, std::byte* to, const Round& /*before*/) const {
    if (!at_root_) {
      write(pieces_[index], to);
    }
  }
  int sources(Count /*index*/) const { return to_all_ || at_root_ ? ranks : 0; }
  void collect(Count index, const Round& posts) const {
    const Range piece = pieces_[index];
    if (sources(index) != 0 && piece.size() != 0) {
      const std::byte* own = input + bytes(piece.begin);
      combination([own, posts, me = rank](int other) {
        return other == me ? own : posts.data(other);
      }).of_all(ranks, output + bytes(piece.begin), piece.size());
    }
  }

 private:
  bool to_all_;
  bool at_root_;
  Pieces pieces_;
};

/// The same in two rounds for each piece: each rank works out one slice, and shows it to the
/// others. It writes that over an operand in the next rank's post, which only it reads. Those cache
/// lines have just come to it, and go back as their owner fetches the result, ready for its later
/// posts.
class SlicedReduction : public Operands {
 public:
  SlicedReduction(const Lane& lane, const weft_coll_call& call)
      : Operands(lane, call, call.send.buffer),
        gets_result_(call.kind == WEFT_COLL_ALLREDUCE || call.root == rank),
        pieces_{count, longest_piece(lane.piece_size / bytes(1))} {
    rounds = 2 * pieces_.count();
    flow = Flow::lasting;
  }

  Count share(Count index) const {
    return of_results(index) ? Count{sizeof(std::ptrdiff_t)}
                             : bytes(pieces_[index / 2].size() - slice(index, rank).size());
  }
  void post(Count index, std::byte* to, const Round& before) const {
    const Range piece = pieces_[index / 2];
    const Range own = slice(index, rank);
    if (!of_results(index)) {
      write({piece.begin, own.begin}, to);
      write({own.end, piece.end}, to + bytes(own.begin - piece.begin));
      return;
    }
    const auto operand = [&](int other) {
      const Count left_out = other < rank ? slice(index, other).size() : 0;
      return other == rank ? input + bytes(own.begin)
                           : before.data(other) + bytes(own.begin - piece.begin - left_out);
    };
    auto* result = const_cast<std::byte*>(operand(rank + 1 < ranks ? rank + 1 : 0));
    combination(operand).of_all(ranks, result, own.size());
    const std::ptrdiff_t distance = result - to;
    std::memcpy(to, &distance, sizeof distance);
  }
  int sources(Count index) const { return gets_result_ || !of_results(index) ? ranks : 0; }
  void collect(Count index, const Round& posts) const {
    for (int turn = 0; of_results(index) && turn < sources(index); ++turn) {
      const int other = (rank + turn) % ranks;
      std::ptrdiff_t distance = 0;
      std::memcpy(&distance, posts.data(other), sizeof distance);
      const Range part = slice(index, other);
      copy(posts.data(other) + distance, output + bytes(part.begin), part.size());
    }
  }

 private:
  /// A post has room for so many elements, and leaves out its rank's own slice.
  Count longest_piece(Count room) const { return std::max(room, room / (ranks - 1) * ranks); }
  static bool of_results(Count index) { return index % 2 != 0; }
  Range slice(Count index, int owner) const { return pieces_[index / 2].part(owner, ranks); }

  bool gets_result_;
  Pieces pieces_;
};

/// Reduce-scatter. In each round a rank posts a piece of every other rank's block, in their order
/// round the ring from itself on. In place it adds its own, which the result would overwrite.
class ScatteredReduction : public Operands {
 public:
  /// Whether a post has room for an element of each block.
  static bool fits(const Lane& lane) {
    constexpr Count widest_element = 32;
    return lane.ranks * widest_element <= lane.piece_size;
  }

  ScatteredReduction(const Lane& lane, const weft_coll_call& call)
      : Operands(lane, call, joined(call.send.blocks, lane.ranks)),
        posted_blocks_(call.in_place != 0 ? ranks : ranks - 1),
        starts_(ranks + 1) {
    Count longest = 0;
    std::uint64_t digest = 0;
    for (int owner = 0; owner < ranks; ++owner) {
      const Count length = elements_in(call.send.blocks[owner]);
      starts_[owner + 1] = starts_[owner] + length;
      longest = std::max(longest, length);
      digest = (digest + size_of(call.send.blocks[owner])) * 0x9e3779b97f4a7c15;
    }
    const Pieces pieces = Pieces::within(lane.piece_size, longest, bytes(ranks));
    length_ = pieces.length;
    rounds = pieces.count();
    // In place, this rank reads its own post too.
    flow = call.in_place != 0 ? Flow::plain : Flow::traded;
    signature.add_digest(digest);
  }

  Count share(Count /*index*/) const { return bytes(posted_blocks_ * length_); }
  void post(Count index, std::byte* to, const Round& /*before*/) const {
    for (int place = 0; place < posted_blocks_; ++place) {
      write(piece_of((rank + place + 1) % ranks, index), to + bytes(place * length_));
    }
  }
  int sources(Count /*index*/) const { return ranks; }
  void collect(Count index, const Round& posts) const {
    const Range own = piece_of(rank, index);
    if (own.size() == 0) {
      return;
    }
    combination([&](int other) {
      const int place = rank - other - 1 + (rank <= other ? ranks : 0);
      return place < posted_blocks_ ? posts.data(other) + bytes(place * length_)
                                    : input + bytes(own.begin);
    }).of_all(ranks, output + bytes(index * length_), own.size());
  }

 private:
  static weft_buffer joined(const weft_buffer* blocks, int number) {
    weft_buffer whole = blocks[0];
    for (int owner = 1; owner < number; ++owner) {
      whole.count += blocks[owner].count;
    }
    return whole;
  }
  Range piece_of(int owner, Count index) const {
    const Range piece = Pieces{starts_[owner + 1] - starts_[owner], length_}[index];
    return {starts_[owner] + piece.begin, starts_[owner] + piece.end};
  }

  int posted_blocks_;
  std::vector<Count> starts_;
  Count length_ = 0;
};

/// An inclusive or exclusive scan of one piece. Each rank reads the posts of those before it.
class Scan : public Operands {
 public:
  Scan(const Lane& lane, const weft_coll_call& call)
      : Operands(lane, call, call.send.buffer),
        operands_(call.kind == WEFT_COLL_SCAN ? rank + 1 : rank) {}

  bool one_way() const { return true; }
  Count share(Count /*index*/) const { return last() ? 0 : bytes(count); }
  void post(Count /*index*/, std::byte* to, const Round& /*before*/) const {
    write({0, last() ? 0 : count}, to);
  }
  int sources(Count /*index*/) const { return rank + 1; }
  void collect(Count /*index*/, const Round& posts) const {
    const auto source = [&](int other) { return other == rank ? input : posts.data(other); };
    if (operands_ > 1 && count != 0) {
      combination(source).of_first(operands_, rank, output, count);
    } else if (operands_ == 1 && source(0) != output) {
      copy(source(0), output, count);
    }
  }

 private:
  bool last() const { return rank == ranks - 1; }

  int operands_;
};

}  // namespace weft::shm
