// The short collectives among many ranks, by the lane's tree.
#include "tree_calls.hpp"

#include <weft/coll/short_vector.hpp>

#include "climb.hpp"
#include "operands.hpp"
#include "tuning.hpp"

namespace weft::shm {
namespace {

class TreeReduction : Operands {
 public:
  TreeReduction(Lane& lane, const weft_coll_call& call)
      : Operands(lane, call, call.send.buffer),
        lane_(lane),
        tree_(*lane.tree),
        reader_(call.kind == WEFT_COLL_ALLREDUCE ? Climb::everyone : call.root),
        size_(bytes(count)),
        depth_(std::max(tree_.own_steps.size(), tree_.top_steps.size())),
        stack_(depth_),
        spare_(lane.spare(static_cast<Count>(depth_) * size_)) {}

  void run() {
    begin();
    Climb climb(lane_, signature, reader_);
    const Round posts = climb.posts();
    follow(tree_.own_steps,
           [&](int source) { return source == rank ? input : posts.data(source); });
    climb.pass_up(tree_.own_terms * size_, [&](std::byte* to) {
      for (int term = 0; term < tree_.own_terms; ++term) {
        copy(stack_[term], to + term * size_, count);
      }
    });
    const auto from_top = [&] {
      follow(tree_.top_steps, [&](int source) { return posts.data(source); });
      return stack_[0];
    };
    if (reader_ == Climb::everyone) {
      const std::byte* result = climb.await_result(from_top);
      climb.pass_down(result, size_);
      copy(result, output, count);
    } else if (reader_ == rank) {
      climb.await_top();
      copy(from_top(), output, count);
    }
    end();
  }

 private:
  /// Leaves the terms at the bottom of the stack.
  template <class Source>
  void follow(const std::vector<Tree::Step>& steps, Source source) {
    int height = 0;
    for (const Tree::Step& step : steps) {
      const std::byte* value = source(step.source) + step.term * size_;
      for (int merge = 0; merge < step.merges; ++merge) {
        --height;
        combine(stack_[height], value, spare_ + height * size_);
        value = spare_ + height * size_;
      }
      stack_[height++] = value;
    }
  }

  Lane& lane_;
  const Tree& tree_;
  int reader_;
  Count size_;
  std::size_t depth_;
  ShortVector<const std::byte*, 32> stack_;
  std::byte* spare_;
};

}  // namespace

[[gnu::flatten]] void meet_by_tree(Lane& lane, Signature signature) {
  Climb climb(lane, signature);
  climb.pass_up(0, [](std::byte*) {});
  climb.pass_down(climb.await_result([&] { return climb.posts().data(lane.rank); }), 0);
}

bool reduces_by_tree(const Lane& lane, Count size) {
  // The padding of pairs at most doubles their size.
  return size > 0 && size <= tuning.tree_limit * lane.ranks &&
         2 * size * lane.tree->most_terms <= lane.piece_size;
}

[[gnu::flatten]] void reduce_by_tree(Lane& lane, const weft_coll_call& call) {
  TreeReduction(lane, call).run();
}

bool gathers_by_tree(const Lane& lane, Count size) {
  // Blocks that fill a cache line gain nothing from being put together.
  constexpr Count short_block = 32;
  return size > 0 && size <= short_block && size * lane.ranks <= lane.piece_size;
}

[[gnu::flatten]] void allgather_by_tree(Lane& lane, const weft_coll_call& call) {
  const Tree& tree = *lane.tree;
  const Count size = size_of(call.send.buffer);
  std::byte* all = lane.spare(lane.ranks * size);
  Climb climb(lane, Signature(call, size));
  const auto append = [&](const std::vector<int>& sources, std::byte* to) {
    for (const int source : sources) {
      copy_bytes(to, climb.posts().data(source), tree.weights[source] * size);
      to += tree.weights[source] * size;
    }
  };
  climb.pass_up(tree.weights[lane.rank] * size, [&](std::byte* to) {
    pack(lane, call.send.buffer, {0, size}, to);
    append(tree.children, to + size);
  });
  const std::byte* blocks = climb.await_result([&] {
    append(tree.top, all);
    return all;
  });
  climb.pass_down(blocks, lane.ranks * size);
  for (const int source : tree.order) {
    unpack(blocks, weft_coll_block(&call.receive, source), {0, size});
    blocks += size;
  }
}

}  // namespace weft::shm
