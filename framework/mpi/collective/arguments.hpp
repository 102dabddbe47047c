// The arguments of collectives, checked and turned into the sides of a call. Many matter only on
// some ranks, so they arrive as the program gave them, and are looked at only where they do.
#pragma once

#include <weft/coll.h>

#include <weft/coll/short_vector.hpp>

#include "mpi/base/arrays.hpp"
#include "mpi/communicator/communicator.hpp"
#include "mpi/datatype/datatype.hpp"

namespace weft {

inline weft_buffer checked_block(const void* base, Count count, const Datatype& type,
                                 const char* argument) {
  return {checked_buffer(base, count, type, argument).base, count, &type};
}

using BlockList = ShortVector<weft_buffer, 16>;

/// A buffer argument, and how the call divides it into blocks.
class SideArguments {
 public:
  /// One block, or equal blocks that follow each other.
  SideArguments(const char* name, const void* base, Count count, MPI_Datatype type)
      : name_(name), base_(base), shape_(Shape::equal), count_(count), type_(type) {}
  /// Of a `v` call: displacements count items.
  SideArguments(const char* name, const void* base, CountArray counts, CountArray displacements,
                MPI_Datatype type)
      : name_(name),
        base_(base),
        shape_(Shape::varying),
        counts_(counts),
        displacements_(displacements),
        type_(type) {}
  /// Of a `w` call: displacements count bytes.
  SideArguments(const char* name, const void* base, CountArray counts, CountArray displacements,
                const MPI_Datatype* types)
      : name_(name),
        base_(base),
        shape_(Shape::typed),
        counts_(counts),
        displacements_(displacements),
        types_(types) {}

  bool in_place() const { return base_ == MPI_IN_PLACE; }
  bool equal_blocks() const { return shape_ == Shape::equal; }

  /// These two fill in an empty side, field by field: copying a struct that has just been written
  /// would wait for every earlier store, such as the last call's to another core.
  void describe_only_block(weft_coll_side& side) const {
    const Datatype& type = Datatype::committed_from(type_, name_);
    side.buffer.base = checked_buffer(base_, count_, type, name_).base;
    side.buffer.count = count_;
    side.buffer.type = &type;
  }
  /// The side is valid while this is.
  void describe_blocks(weft_coll_side& side, int count) {
    if (equal_blocks()) {
      describe_only_block(side);
    } else {
      side.blocks = listed_blocks(count);
    }
  }

 private:
  enum class Shape : std::uint8_t { equal, varying, typed };

  const weft_buffer* listed_blocks(int count);
  weft_buffer listed_block(int index, const Datatype* common) const;

  const char* name_;
  const void* base_;
  Shape shape_;
  Count count_ = 0;
  CountArray counts_;
  CountArray displacements_;
  MPI_Datatype type_ = MPI_DATATYPE_NULL;
  const MPI_Datatype* types_ = nullptr;
  BlockList blocks_;
};

/// A call with empty sides. Braces would clear it by a string instruction, which is slow to start.
inline weft_coll_call call_of(weft_coll_kind kind, int root = 0,
                              const weft_operation* operation = nullptr) {
  weft_coll_call call;
  call.kind = kind;
  call.root = root;
  call.in_place = call.edge_count = call.failed = 0;
  call.send = call.receive = {};
  call.operation = operation;
  call.edges = nullptr;
  return call;
}

/// This rank's part in a call that has a root.
struct Role {
  int root;      ///< As weft_coll_call has it.
  bool at_root;  ///< The root's arguments matter here.
  bool member;   ///< This rank has a block of its own to give or take.
};

/// The binding has checked `root`.
inline Role role_in(const Communicator& communicator, int root) {
  if (root >= 0) {
    return {root, root == communicator.rank() && !communicator.is_inter(), true};
  }
  return {root == MPI_ROOT ? WEFT_COLL_ROOT_HERE : WEFT_COLL_ROOT_BESIDE, root == MPI_ROOT, false};
}

/// MPI_ERR_BUFFER if the two blocks start with the same byte. Interleaved types may share a base.
[[gnu::cold]] void refuse_overlap(const weft_buffer& send, const weft_buffer& receive);

inline void require_apart(const weft_buffer& send, const weft_buffer& receive) {
  if (send.base == receive.base) [[unlikely]] {
    refuse_overlap(send, receive);
  }
}

[[gnu::cold]] bool forgives_overlap(const weft_buffer& send, const weft_buffer& receive);

/// The same, but a binary for another MPI may name one block twice to work in place. Returns
/// whether it has.
inline bool is_one_block(const weft_buffer& send, const weft_buffer& receive) {
  if (send.base == receive.base) [[unlikely]] {
    return forgives_overlap(send, receive);
  }
  return false;
}

}  // namespace weft
