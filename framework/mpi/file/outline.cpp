// Each step down the type skips the bytes before the position by arithmetic or by a search.
#include "mpi/file/outline.hpp"

#include <algorithm>
#include <utility>

namespace weft {

/// Its functions list from `skipped` bytes into their subject on, and answer false once the list is
/// full.
class Outline::Lister {
 public:
  Lister(Count position, std::span<weft_io_piece> pieces) : pieces_(pieces), position_(position) {}

  bool laps(const Node& node, std::size_t loops, Count origin, Count skipped) {
    if (loops == 0) {
      return parts(node, origin, skipped);
    }
    const weft_dt_loop loop = node.type->loops.view()[loops - 1];
    const Count size = node.lap_sizes[loops - 1];
    if (loops == 1 && is_one_run(node.parts)) {
      return runs(loop, size, origin + first_byte(*node.parts[0].block), skipped);
    }
    return repeat(loop, size, origin, skipped, [&](Count lap_origin, Count within) {
      return laps(node, loops - 1, lap_origin, within);
    });
  }

  std::size_t finish() {
    pieces_[count_] = {0, position_};
    return count_;
  }

  static bool is_one_run(std::span<const Part> parts) {
    return parts.size() == 1 && parts[0].node == nullptr &&
           (parts[0].block->length == 1 || parts[0].block->type->dense != 0);
  }

 private:
  static Count first_byte(const weft_dt_block& block) {
    return block.displacement + block.type->true_lower_bound;
  }

  template <class Each>
  static bool repeat(weft_dt_loop loop, Count size, Count origin, Count skipped, Each each) {
    Count index = 0;
    if (skipped != 0) {
      index = skipped / size;
      skipped %= size;
    }
    for (; index < loop.count; ++index) {
      if (!each(origin + index * loop.stride, std::exchange(skipped, 0))) {
        return false;
      }
    }
    return true;
  }

  bool parts(const Node& node, Count origin, Count skipped) {
    auto part = node.parts.begin();
    if (skipped != 0) {
      part = std::ranges::upper_bound(node.parts, skipped, {}, &Part::position) - 1;
      skipped -= part->position;
    }
    for (; part != node.parts.end(); ++part) {
      if (!items(*part, origin, std::exchange(skipped, 0))) {
        return false;
      }
    }
    return true;
  }

  bool items(const Part& part, Count origin, Count skipped) {
    const weft_dt_block& block = *part.block;
    const weft_datatype& type = *block.type;
    if (type.dense != 0) {
      return run(origin + first_byte(block) + skipped, block.length * type.size - skipped);
    }
    const weft_dt_loop loop{block.length, type.extent};
    if (part.node == nullptr) {
      return runs(loop, type.size, origin + first_byte(block), skipped);
    }
    return repeat(loop, type.size, origin + block.displacement, skipped,
                  [&](Count item_origin, Count within) {
                    return laps(*part.node, part.node->lap_sizes.size() - 1, item_origin, within);
                  });
  }

  /// The loop over one run of `size` bytes, which is most of the work of a long list.
  bool runs(weft_dt_loop loop, Count size, Count origin, Count skipped) {
    if (loop.stride == size) {
      return run(origin + skipped, loop.count * size - skipped);
    }
    const Count first = skipped != 0 ? skipped / size : 0;
    const Count within = skipped - first * size;
    origin += first * loop.stride;
    if (!run(origin + within, size - within)) {
      return false;
    }
    const Count room = std::ssize(pieces_) - 1 - static_cast<Count>(count_);
    const Count more = std::min(loop.count - first - 1, room);
    Count position = position_;
    for (weft_io_piece& piece : pieces_.subspan(count_, more)) {
      origin += loop.stride;
      piece = {origin, std::exchange(position, position + size)};
    }
    count_ += more;
    position_ = position;
    end_ = origin + size;
    return more < room;
  }

  bool run(Count offset, Count size) {
    if (count_ == 0 || offset != end_) {
      pieces_[count_++] = {offset, position_};
    }
    position_ += size;
    end_ = offset + size;
    return count_ + 1 < pieces_.size();
  }

  std::span<weft_io_piece> pieces_;
  std::size_t count_ = 0;
  Count position_;
  /// The offset after the last piece.
  Count end_ = 0;
};

const Outline::Node& Outline::node_for(const Datatype& type) {
  Node& node = nodes_[&type];
  if (std::exchange(node.type, &type) != nullptr) {
    return node;
  }
  Count size = 0;
  node.parts.reserve(type.blocks.view().size());
  for (const weft_dt_block& block : type.blocks.view()) {
    if (block.length != 0 && block.type->size != 0) {
      const Node* inner = block.type->dense != 0 ? nullptr : &node_for(Datatype::of(*block.type));
      const bool one_run = inner != nullptr && inner->lap_sizes.front() == block.type->size &&
                           Lister::is_one_run(inner->parts);
      node.parts.push_back({&block, size, one_run ? nullptr : inner});
      size += block.length * block.type->size;
    }
  }
  node.lap_sizes.push_back(size);
  for (const weft_dt_loop& loop : type.loops.view()) {
    node.lap_sizes.push_back(node.lap_sizes.back() * loop.count);
  }
  return node;
}

std::size_t Outline::list(Count position, std::span<weft_io_piece> pieces) const {
  Lister lister(position, pieces);
  lister.laps(root_, root_.lap_sizes.size() - 1, 0, position);
  return lister.finish();
}

}  // namespace weft
