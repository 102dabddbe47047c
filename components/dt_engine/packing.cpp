// Packing and unpacking: choosing the kernel for each stretch of a plan.
#include "packing.hpp"

#include <cstdlib>
#include <cstring>

#include "walker.hpp"

namespace weft::dt {
namespace {

/// Places that are gone over more than once are taken this many at a time, to stay in the cache.
constexpr Count tile_places = 64;

Pattern pattern_of(Plan plan, Part part) {
  Pattern pattern;
  pattern.size = part.size;
  const auto append = [&](Address address, Count size) {
    pattern.runs[pattern.run_count++] = {static_cast<Count>(address), size};
    return true;
  };
  RunWalker(plan, append).walk(part.node, 0, 0, part.size);
  return pattern;
}

/// Whether blocks are so many, so short and so close that permutations are worth a try.
bool may_permute(Count size, const Places& places) {
  return places.displacements == nullptr && places.count >= 128 && size <= 16 && places.stride < 64;
}

template <Direction Way>
class Mover : public Walker<Mover<Way>> {
 public:
  Mover(Plan walked, void* packed)
      : Walker<Mover>(walked), packed_(reinterpret_cast<Address>(packed)) {}

  bool run(Address address, Count size) {
    std::memcpy(reinterpret_cast<void*>(Way == packing ? packed_ : address),
                reinterpret_cast<const void*>(Way == packing ? address : packed_), size);
    packed_ += size;
    return true;
  }

  bool runs(Address base, std::span<const Entry> entries, Count start) {
    kernels->move_runs[Way](base, entries.data(), std::ssize(entries), start, packed_);
    packed_ += entries.back().end - start;
    return true;
  }

  bool whole(Part part, const Places& places) {
    const Count run_count = this->plan().run_count(part.node);
    if (part.node == plain_run && !may_permute(part.size, places)) {
      move_blocks(places, part.size, packed_, part.size);
    } else if (is_grid(part, places)) {
      move_grid(this->plan()[part.node], places);
    } else if (run_count <= Pattern::run_limit && places.count >= 4 &&
               part.size <= run_count * 256) {
      move_pattern(part, places);
    } else {
      return this->one_by_one(part, places);
    }
    packed_ += places.count * part.size;
    return true;
  }

 private:
  static void move_blocks(const Places& places, Count size, Address packed, Count packed_stride) {
    if (places.displacements != nullptr) {
      kernels->move_indexed[Way](places, size, packed, packed_stride);
    } else if (packed_stride == size) {
      kernels->move_grid[Way]({places.base, size, places.count, places.stride}, packed);
    } else if (Way == packing) {
      kernels->copy_strided(packed, packed_stride, places.base, places.stride, size, places.count);
    } else {
      kernels->copy_strided(places.base, places.stride, packed, packed_stride, size, places.count);
    }
  }

  /// By permutations if they pay. Otherwise member by member, each with the kernel of its size.
  [[gnu::noinline]] void move_pattern(Part part, const Places& places) const {
    const Pattern pattern = pattern_of(this->plan(), part);
    Count done = 0;
    if (places.displacements == nullptr && kernels->move_permuted[Way] != nullptr) {
      done = kernels->move_permuted[Way](pattern, places, packed_);
    }
    const Count tile = pattern.run_count == 1 ? places.count : tile_places;
    for (; done < places.count; done += tile) {
      Places members = some_of(places, done, std::min(tile, places.count - done));
      const Address base = members.base;
      Address packed = packed_ + done * part.size;
      for (const Pattern::Run& member : std::span(pattern.runs, pattern.run_count)) {
        members.base = base + member.displacement;
        move_blocks(members, member.size, packed, part.size);
        packed += member.size;
      }
    }
  }

  /// Whether each of the strided places holds a row of blocks. A row that can be permuted is better
  /// moved by itself, and many small ones as a pattern.
  bool is_grid(Part part, const Places& places) const {
    if (part.node == plain_run || places.displacements != nullptr) {
      return false;
    }
    const Node& row = this->plan()[part.node];
    if (row.kind != NodeKind::loop || row.child != plain_run ||
        may_permute(row.child_size, {0, row.count, row.stride, nullptr})) {
      return false;
    }
    const bool small_row =
        (row.count < 4 && row.child_size <= 32) || std::abs(row.stride) <= 64 / row.count;
    return !small_row || places.count < tile_places;
  }

  void move_grid(const Node& row, const Places& places) const {
    // Neighbours share their lines, which should be fetched once if they will not stay in the
    // cache.
    const bool neighbours = places.count >= 4 && places.stride > 0 && places.stride <= 32;
    const bool lines_stay =
        row.stride % 1024 != 0 && (row.count <= 4096 || std::abs(row.stride) < 256);
    if (neighbours && !lines_stay) {
      move_transposed(row, places);
    } else {
      kernels->move_grid[Way](
          {places.base, row.child_size, row.count, row.stride, places.count, places.stride},
          packed_);
    }
  }

  /// The places are the columns of a matrix, and a few rows of many are taken at a time.
  void move_transposed(const Node& column, const Places& places) const {
    const Count size = column.child_size;
    constexpr Count tile_rows = 16;
    for (Count first = 0; first < places.count; first += tile_places) {
      const Count last = std::min(first + tile_places, places.count);
      for (Count row = 0; row < column.count; row += tile_rows) {
        const Count rows = std::min(tile_rows, column.count - row);
        for (Count index = first; index < last; ++index) {
          move_blocks(
              {address_of(places, index) + row * column.stride, rows, column.stride, nullptr}, size,
              packed_ + (index * column.count + row) * size, size);
        }
      }
    }
  }

  Address packed_;
};

template <Direction Way>
void move_range(const weft_buffer& buffer, Count offset, weft_run packed) {
  if (packed.size != 0) {
    Mover<Way>(Plan(buffer.type->plan), packed.base)
        .walk_buffer(buffer, offset, static_cast<Count>(packed.size));
  }
}

}  // namespace

void pack(const weft_buffer* from, Count offset, weft_run packed) {
  move_range<packing>(*from, offset, packed);
}

void unpack(const weft_buffer* to, Count offset, weft_run packed) {
  move_range<unpacking>(*to, offset, packed);
}

}  // namespace weft::dt
