// Normalising a type: neighbours are merged, loops are folded, and lists that are regular become
// loops. The work and the plan grow with the description of a type, never with its counts.
#include "compiler.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

namespace weft::dt {
namespace {

/// A list or loop this short is dissolved into the list that holds it, so that neighbours meet.
constexpr Count dissolved_limit = 8;
/// The longest group of pieces that is recognised when it repeats.
constexpr std::size_t period_limit = 16;
/// A buffer that grew beyond this for one plan is not kept for the next.
constexpr std::size_t kept_capacity = 64 << 10;

bool alike(const Piece& left, const Piece& right) {
  return left.size == right.size && left.node == right.node;
}

bool all_alike(std::span<const Piece> pieces) {
  return std::all_of(pieces.begin(), pieces.end(),
                     [&](const Piece& piece) { return alike(piece, pieces[0]); });
}

bool all_runs(std::span<const Piece> pieces) {
  return std::all_of(pieces.begin(), pieces.end(),
                     [](const Piece& piece) { return piece.node == plain_run; });
}

bool fit_32_bits(std::span<const Piece> pieces) {
  return std::all_of(pieces.begin(), pieces.end(), [&](const Piece& piece) {
    const Count distance = piece.displacement - pieces[0].displacement;
    return distance == static_cast<std::int32_t>(distance);
  });
}

/// How many pieces at the start are each like the one `period` before, and equally far from it.
std::size_t periodic_length(std::span<const Piece> pieces, std::size_t period) {
  const Count shift = pieces[period].displacement - pieces[0].displacement;
  std::size_t length = period;
  while (length < pieces.size() && alike(pieces[length], pieces[length - period]) &&
         pieces[length].displacement - pieces[length - period].displacement == shift) {
    ++length;
  }
  return length;
}

/// Many short runs of different lengths move faster as equal units, since no length is looked at.
void split_into_units(std::vector<Piece>& runs) {
  constexpr Count largest_unit = 32;
  constexpr Count most_units_per_run = 3;
  if (runs.size() <= period_limit || !all_runs(runs)) {
    return;
  }
  Count unit = 0;
  Count size = 0;
  for (const Piece& run : runs) {
    unit = run.size == unit ? unit : std::gcd(unit, run.size);
    size += run.size;
  }
  if (unit > largest_unit || size / unit > most_units_per_run * std::ssize(runs)) {
    return;
  }
  std::vector<Piece> units;
  units.reserve(size / unit);
  for (const Piece& run : runs) {
    for (Count offset = 0; offset < run.size; offset += unit) {
      units.push_back({run.displacement + offset, unit, plain_run});
    }
  }
  runs = std::move(units);
}

}  // namespace

weft_run Compiler::compile(const weft_datatype& type) {
  if (bytes_.capacity() > kept_capacity) {
    bytes_ = std::vector<std::byte>();
  }
  shared_.clear();
  bytes_.resize(sizeof(Piece));
  const Piece root = piece_of(type);
  std::memcpy(bytes_.data(), &root, sizeof root);
  return {bytes_.data(), bytes_.size()};
}

Count Compiler::add(const Node& node, const void* appendix) {
  const Count offset = std::ssize(bytes_);
  bytes_.resize(offset + sizeof node + node.appendix_size());
  std::memcpy(&bytes_[offset], &node, sizeof node);
  if (appendix != nullptr) {
    std::memcpy(&bytes_[offset + sizeof node], appendix, node.appendix_size());
  }
  return offset;
}

Piece Compiler::piece_of(const weft_datatype& type) {
  if (type.dense != 0) {
    return {type.true_lower_bound, type.size, plain_run};
  }
  const weft_dt_shape& shape = *type.shape;
  Piece piece{};
  if (shape.block_count == 1) {
    piece = repeat(piece_of(*shape.blocks->type), shape.blocks->length, shape.blocks->type->extent);
    piece.displacement += shape.blocks->displacement;
  } else {
    Pieces pieces;
    pieces.reserve(shape.block_count);
    for (const weft_dt_block& block : std::span(shape.blocks, shape.block_count)) {
      if (block.length != 0 && block.type->size != 0) {
        pieces.push_back(shared_piece_of(*block.type, block.length));
        pieces.back().displacement += block.displacement;
      }
    }
    piece = join(std::move(pieces));
  }
  for (const weft_dt_loop& loop : std::span(shape.loops, shape.loop_count)) {
    piece = repeat(piece, loop.count, loop.stride);
  }
  return piece;
}

Piece Compiler::shared_piece_of(const weft_datatype& type, Count length) {
  if (type.dense != 0) {
    return {type.true_lower_bound, length * type.size, plain_run};
  }
  const auto known = shared_.find({&type, length});
  if (known != shared_.end()) {
    return known->second;
  }
  const Piece piece =
      length == 1 ? piece_of(type) : repeat(shared_piece_of(type, 1), length, type.extent);
  shared_[{&type, length}] = piece;
  return piece;
}

Piece Compiler::repeat(Piece piece, Count count, Count stride) {
  if (count == 1 || (piece.node == plain_run && stride == piece.size)) {
    return {piece.displacement, count * piece.size, piece.node};
  }
  Node loop{NodeKind::loop, count,      count * plan().run_count(piece.node),
            stride,         piece.node, piece.size};
  if (piece.node != plain_run && plan()[piece.node].continues_at(stride)) {
    const Node& inner = plan()[piece.node];
    loop = {NodeKind::loop, count * inner.count, loop.run_count,
            inner.stride,   inner.child,         inner.child_size};
  }
  return {piece.displacement, count * piece.size, add(loop, nullptr)};
}

Piece Compiler::join(Pieces pieces) {
  pieces = merged(pieces);
  while (pieces.size() > 1 && fold_evenly_spaced(pieces)) {
  }
  if (pieces.size() == 1) {
    return pieces[0];
  }
  for (std::size_t period = 2; period <= std::min(period_limit, pieces.size() / 4); ++period) {
    if (periodic_length(pieces, period) == pieces.size() && pieces.size() % period == 0) {
      return repeat(join({pieces.data(), pieces.data() + period}), std::ssize(pieces) / period,
                    pieces[period].displacement - pieces[0].displacement);
    }
  }
  if (!all_alike(pieces)) {
    split_into_units(pieces);
  }
  return all_alike(pieces) && fit_32_bits(pieces) ? add_indexed(pieces) : add_list(pieces);
}

Compiler::Pieces Compiler::merged(const Pieces& pieces) const {
  Pieces result;
  result.reserve(pieces.size());
  const auto append = [&](const Piece& piece) {
    if (!result.empty() && piece.node == plain_run && result.back().node == plain_run &&
        result.back().displacement + result.back().size == piece.displacement) {
      result.back().size += piece.size;
    } else {
      result.push_back(piece);
    }
  };
  // Pieces that are all alike stay whole, as they share one node.
  const bool dissolving = !all_alike(pieces);
  for (const Piece& piece : pieces) {
    const Node* node = dissolving && piece.node != plain_run ? &plan()[piece.node] : nullptr;
    if (node == nullptr || node->kind == NodeKind::indexed || node->count > dissolved_limit) {
      append(piece);
    } else if (node->is_list()) {
      Count start = 0;
      for (const Entry& entry : node->entries()) {
        append({piece.displacement + entry.displacement, entry.end - start, entry.node});
        start = entry.end;
      }
    } else {
      for (Count step = 0; step < node->count; ++step) {
        append({piece.displacement + step * node->stride, node->child_size, node->child});
      }
    }
  }
  return result;
}

/// If the pieces are groups of equally many, all spaced alike, makes a loop of each group.
bool Compiler::fold_evenly_spaced(Pieces& pieces) {
  const std::size_t length = periodic_length(pieces, 1);
  if (length < 2 || pieces.size() % length != 0 || !all_alike(pieces)) {
    return false;
  }
  const Count stride = pieces[1].displacement - pieces[0].displacement;
  for (std::size_t index = length; index < pieces.size(); ++index) {
    if (index % length != 0 &&
        pieces[index].displacement - pieces[index - 1].displacement != stride) {
      return false;
    }
  }
  const Piece loop = repeat(pieces[0], static_cast<Count>(length), stride);
  for (std::size_t group = 0; group < pieces.size() / length; ++group) {
    pieces[group] = {pieces[group * length].displacement, loop.size, loop.node};
  }
  pieces.resize(pieces.size() / length);
  return true;
}

Piece Compiler::add_indexed(const Pieces& pieces) {
  const Piece& first = pieces[0];
  const Count count = std::ssize(pieces);
  std::vector<std::int32_t> displacements(count + 1);
  for (Count index = 0; index < count; ++index) {
    displacements[index] =
        static_cast<std::int32_t>(pieces[index].displacement - first.displacement);
  }
  const Node node{NodeKind::indexed, count,     count * plan().run_count(first.node), 0,
                  first.node,        first.size};
  return {first.displacement, count * first.size, add(node, displacements.data())};
}

Piece Compiler::add_list(const Pieces& pieces) {
  Node node{all_runs(pieces) ? NodeKind::runs : NodeKind::list, std::ssize(pieces)};
  std::vector<Entry> entries;
  entries.reserve(pieces.size());
  Count size = 0;
  for (const Piece& piece : pieces) {
    size += piece.size;
    node.run_count += plan().run_count(piece.node);
    entries.push_back({piece.displacement - pieces[0].displacement, size, piece.node});
  }
  return {pieces[0].displacement, size, add(node, entries.data())};
}

}  // namespace weft::dt
