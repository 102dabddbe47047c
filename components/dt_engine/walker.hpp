// Walking any range of a buffer's packed bytes. The start is found by division and binary search,
// so a walk needs no state from an earlier one.
#pragma once

#include <algorithm>

#include "kernels.hpp"

namespace weft::dt {

inline Address address_of(const Places& places, Count index) {
  return places.base +
         (places.displacements != nullptr ? places.displacements[index] : index * places.stride);
}

inline Places some_of(const Places& places, Count first, Count count) {
  if (places.displacements != nullptr) {
    return {places.base, count, 0, places.displacements + first};
  }
  return {address_of(places, first), count, places.stride, nullptr};
}

/// A node or a plain run, with its packed size.
struct Part {
  Count node;
  Count size;
};

/// `Visitor` derives from this, and is shown the range in order, through
///   bool run(Address, Count size)
///   bool whole(Part, const Places&), if it can do better than `one_by_one`
///   bool runs(Address base, std::span<const Entry>, Count start), likewise.
/// Each answers whether to go on. No range is empty.
template <class Visitor>
class Walker {
 public:
  explicit Walker(Plan plan) : plan_(plan) {}

  /// The buffer is not dense, and its plan is this walker's.
  bool walk_buffer(const weft_buffer& buffer, Count offset, Count size) {
    const Piece& root = plan_.root();
    const Address base = reinterpret_cast<Address>(buffer.base) + root.displacement;
    if (buffer.count == 1) {
      return walk(root.node, base, offset, size);
    }
    if (root.node != plain_run && plan_[root.node].continues_at(buffer.type->extent)) {
      const Node& loop = plan_[root.node];
      return walk_places({loop.child, loop.child_size},
                         {base, buffer.count * loop.count, loop.stride, nullptr}, offset, size);
    }
    return walk_places({root.node, root.size}, {base, buffer.count, buffer.type->extent, nullptr},
                       offset, size);
  }

  bool walk(Count node_offset, Address base, Count offset, Count size) {
    if (node_offset == plain_run) {
      return visitor().run(base + offset, size);
    }
    const Node& node = plan_[node_offset];
    if (node.is_list()) {
      return walk_list(node, base, offset, size);
    }
    const Places places{base, node.count, node.stride,
                        node.kind == NodeKind::indexed ? node.displacements() : nullptr};
    return walk_places({node.child, node.child_size}, places, offset, size);
  }

 protected:
  bool one_by_one(Part part, const Places& places) {
    for (Count index = 0; index < places.count; ++index) {
      if (!walk(part.node, address_of(places, index), 0, part.size)) {
        return false;
      }
    }
    return true;
  }

  bool whole(Part part, const Places& places) { return one_by_one(part, places); }

  /// The first entry starts at the packed offset `start`.
  bool runs(Address base, std::span<const Entry> entries, Count start) {
    for (const Entry& entry : entries) {
      if (!walk(entry.node, base + entry.displacement, 0, entry.end - start)) {
        return false;
      }
      start = entry.end;
    }
    return true;
  }

  const Plan& plan() const { return plan_; }

 private:
  Visitor& visitor() { return static_cast<Visitor&>(*this); }

  bool walk_places(Part part, const Places& places, Count offset, Count size) {
    if (size == places.count * part.size) {
      return visitor().whole(part, places);
    }
    Count index = offset / part.size;
    if (const Count inside = offset % part.size; inside != 0) {
      const Count head = std::min(size, part.size - inside);
      if (!walk(part.node, address_of(places, index++), inside, head)) {
        return false;
      }
      size -= head;
    }
    const Count count = size / part.size;
    const Count tail = size % part.size;
    return (count == 0 || visitor().whole(part, some_of(places, index, count))) &&
           (tail == 0 || walk(part.node, address_of(places, index + count), 0, tail));
  }

  bool walk_list(const Node& node, Address base, Count offset, Count size) {
    const std::span<const Entry> entries = node.entries();
    const Count end = offset + size;
    const auto holding = [&](Count position) {
      return std::partition_point(entries.begin(), entries.end(),
                                  [&](const Entry& entry) { return entry.end <= position; });
    };
    auto first = offset == 0 ? entries.begin() : holding(offset);
    const auto last = end == entries.back().end ? entries.end() : holding(end);
    const Count start = first == entries.begin() ? 0 : first[-1].end;
    if (offset != start) {
      const Count head = std::min(end, first->end) - offset;
      if (!walk(first->node, base + first->displacement, offset - start, head)) {
        return false;
      }
      offset += head;
      ++first;
    }
    if (first < last) {
      if (!(node.kind == NodeKind::runs ? visitor().runs(base, {first, last}, offset)
                                        : runs(base, {first, last}, offset))) {
        return false;
      }
      offset = last[-1].end;
    }
    return offset == end || walk(last->node, base + last->displacement, 0, end - offset);
  }

  Plan plan_;
};

/// Calls `bool show(Address, Count size)` for each run.
template <class Show>
class RunWalker : public Walker<RunWalker<Show>> {
 public:
  RunWalker(Plan walked, Show show) : Walker<RunWalker>(walked), show_(show) {}

  bool run(Address address, Count size) { return show_(address, size); }

 private:
  Show show_;
};

}  // namespace weft::dt
