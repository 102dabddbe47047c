// The form of a plan: a root piece and then nodes, which name one another by their offsets in the
// plan. A node comes after all that it names, and may be named many times.
#pragma once

#include <weft/dt.h>

#include <cstddef>
#include <cstdint>
#include <span>

namespace weft::dt {

using Count = std::int64_t;
/// Buffers may start at address 0 or lie in another process, so addresses are integers.
using Address = std::uintptr_t;

/// In place of a node's offset: one run of bytes.
constexpr Count plain_run = 0;

/// `size` bytes, never none, that are laid out as `node` says. The first is at `displacement`.
struct Piece {
  Count displacement;
  Count size;
  Count node;
};

/// A piece of a list. Its packed bytes start where those of the one before `end`.
struct Entry {
  Count displacement;
  Count end;
  Count node;
};

enum class NodeKind : std::int64_t {
  loop,     ///< `count` times the child, `stride` apart.
  indexed,  ///< `count` times the child, at the 32-bit displacements that follow the node.
  list,     ///< The `count` entries that follow the node.
  runs      ///< A list whose entries are all plain runs.
};

struct Node {
  NodeKind kind;
  Count count;
  /// How many runs of bytes it has, if none adjoin.
  Count run_count;
  Count stride;
  Count child;
  Count child_size;

  const std::int32_t* displacements() const {
    return reinterpret_cast<const std::int32_t*>(this + 1);
  }
  std::span<const Entry> entries() const {
    return {reinterpret_cast<const Entry*>(this + 1), static_cast<std::size_t>(count)};
  }
  bool is_list() const { return kind == NodeKind::list || kind == NodeKind::runs; }
  /// Whether it is a loop whose next step would be at `distance`, so that repeating it there only
  /// makes it longer.
  bool continues_at(Count distance) const {
    Count reach = 0;
    return kind == NodeKind::loop && !__builtin_mul_overflow(count, stride, &reach) &&
           reach == distance;
  }
  /// The bytes that follow the node, a multiple of 8.
  Count appendix_size() const {
    if (is_list()) {
      return count * Count{sizeof(Entry)};
    }
    return kind == NodeKind::indexed ? (count + 1) / 2 * 8 : 0;
  }
};

class Plan {
 public:
  explicit Plan(const void* bytes) : bytes_(static_cast<const std::byte*>(bytes)) {}

  const Piece& root() const { return *reinterpret_cast<const Piece*>(bytes_); }
  const Node& operator[](Count node) const { return *reinterpret_cast<const Node*>(bytes_ + node); }
  Count run_count(Count node) const { return node == plain_run ? 1 : (*this)[node].run_count; }

 private:
  const std::byte* bytes_;
};

/// Throws unless the type's plan is well formed and has the type's size and true bounds.
void check_plan(const weft_datatype& type, std::size_t plan_size);

}  // namespace weft::dt
