// The checks of a collective's arguments that are off the fast path.
#include "mpi/collective/arguments.hpp"

#include "mpi/base/leniency.hpp"

namespace weft {

const weft_buffer* SideArguments::listed_blocks(int count) {
  const char* missing = counts_.null()                                ? "counts"
                        : displacements_.null()                       ? "displacements"
                        : shape_ == Shape::typed && types_ == nullptr ? "datatypes"
                                                                      : nullptr;
  if (count > 0 && missing != nullptr) {
    fail(MPI_ERR_ARG, "the array of {} for {} is NULL, but needs {} entries", missing, name_,
         count);
  }
  blocks_.resize(count);
  const Datatype* common =
      count > 0 && shape_ == Shape::varying ? &Datatype::committed_from(type_, name_) : nullptr;
  for (int index = 0; index < count; ++index) {
    blocks_[index] = listed_block(index, common);
  }
  return blocks_.data();
}

/// `common` is the type of all blocks, or null if each has its own.
inline weft_buffer SideArguments::listed_block(int index, const Datatype* common) const {
  const Count count = counts_[index];
  if (count < 0) {
    fail(MPI_ERR_COUNT, "count {} for {} is {}, and must not be negative", index, name_, count);
  }
  const bool typed = common == nullptr;
  if (typed && count == 0) {
    // Programs leave the type of an empty block null, or unset.
    return {nullptr, 0, &Datatype::byte()};
  }
  const Datatype& type = typed ? Datatype::committed_from(types_[index], name_) : *common;
  Count offset = 0;
  std::intptr_t address = 0;
  if (__builtin_mul_overflow(displacements_[index], typed ? 1 : type.extent, &offset) ||
      __builtin_add_overflow(reinterpret_cast<std::intptr_t>(base_), offset, &address)) {
    fail(MPI_ERR_ARG, "displacement {} for {} is {}, which lies outside any memory", index, name_,
         displacements_[index]);
  }
  // From MPI_BOTTOM, a displacement in bytes may be an address. Any other NULL is a mistake.
  constexpr Count lowest_address = 4096;
  const bool addressed = base_ == nullptr && typed && offset >= lowest_address;
  void* const first = reinterpret_cast<void*>(address);
  checked_buffer(addressed ? first : base_, count, type, name_);
  return {first, count, &type};
}

void refuse_overlap(const weft_buffer& send, const weft_buffer& receive) {
  const bool both_have_data = Buffer(send).size() != 0 && Buffer(receive).size() != 0;
  if (both_have_data && send.type->true_lower_bound == receive.type->true_lower_bound) {
    fail(MPI_ERR_BUFFER,
         "sendbuf and recvbuf name the same memory; pass MPI_IN_PLACE to work in place");
  }
}

bool forgives_overlap(const weft_buffer& send, const weft_buffer& receive) {
  if (serves_other_abi && send.count > 0 && send.count == receive.count &&
      send.type == receive.type) {
    return true;
  }
  refuse_overlap(send, receive);
  return false;
}

}  // namespace weft
