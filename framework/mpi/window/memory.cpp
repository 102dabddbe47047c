// Allocating a window's memory, and describing this rank's part.
#include "mpi/window/memory.hpp"

#include <algorithm>
#include <limits>
#include <optional>
#include <tuple>
#include <weft/agreement.hpp>

#include "mpi/collective/internal.hpp"
#include "mpi/communicator/communicator.hpp"
#include "mpi/communicator/levels.hpp"
#include "mpi/window/hints.hpp"
#include "runtime/checkers/checkers.hpp"
#include "runtime/memory/guarded_memory.hpp"
#include "runtime/memory/shared_memory.hpp"
#include "runtime/peers/shared_mappings.hpp"

namespace weft {
namespace {

void check_shape(WindowMemory::Shape shape) {
  if (shape.size < 0) {
    fail(MPI_ERR_SIZE, "the size {} is negative", shape.size);
  }
  if (shape.displacement_unit <= 0) {
    fail(MPI_ERR_DISP, "the displacement unit {} is not positive", shape.displacement_unit);
  }
}

/// Null if this rank has its node to itself.
weft_communicator* ranks_on_this_node(Communicator& communicator) {
  const int nodes = host->communicators->nodes(&communicator);
  if (nodes == 1) {
    return &communicator;
  }
  return nodes < communicator.size() ? &Levels::of(communicator).node() : nullptr;
}

/// Collective. The size of the communicator if there is none.
int first_rank_with_memory(Communicator& communicator, MPI_Aint size) {
  int negated = -(size > 0 ? communicator.rank() : communicator.size());
  maximise(communicator, {&negated, 1});
  return -negated;
}

/// What the ranks of this node ask of an allocation.
struct Demand {
  std::vector<MPI_Aint> sizes;
  std::size_t alignment = 1;
  bool noncontiguous = true;
};

/// Pages are taken only when touched, so a node must refuse now what it could not provide later.
Demand agree_on_demand(Communicator& communicator, WindowMemory::Shape shape,
                       const WindowHints& hints) {
  struct Wish {
    MPI_Aint size;
    std::uint64_t alignment;
    std::uint64_t noncontiguous;
  };
  const Wish mine{std::max<MPI_Aint>(shape.size, 0), hints.alignment(), hints.noncontiguous()};
  Demand demand;
  std::uint64_t on_node = 0;
  weft_communicator* node = ranks_on_this_node(communicator);
  for (const Wish& wish : node != nullptr ? gather_from_all(node, mine) : std::vector{mine}) {
    demand.sizes.push_back(wish.size);
    demand.alignment = std::max(demand.alignment, wish.alignment);
    demand.noncontiguous = demand.noncontiguous && wish.noncontiguous != 0;
    if (__builtin_add_overflow(on_node, wish.size, &on_node)) {
      on_node = std::numeric_limits<std::uint64_t>::max();
    }
  }
  fail_together(&communicator, [&] {
    check_shape(shape);
    if (on_node > memory_capacity()) {
      fail(MPI_ERR_NO_MEM, "the window needs {} bytes on this node, which has {}", on_node,
           memory_capacity());
    }
  });
  return demand;
}

void* allocate_for_window(std::size_t size, std::size_t alignment, AtFork at_fork) {
  return under_checker() ? allocate_guarded(size, alignment, at_fork)
                         : allocate_shareable(size, alignment, at_fork);
}

}  // namespace

void WindowMemory::Free::operator()(void* memory) const {
  if (under_checker()) {
    free_guarded(memory);
  } else {
    free_shareable(memory);
  }
}

void WindowMemory::Unmap::operator()(void* memory) const {
  unmap_shared(memory);
}

WindowMemory WindowMemory::given(Communicator& communicator, void* base, Shape shape) {
  fail_together(&communicator, [&] {
    check_shape(shape);
    if (base == nullptr && shape.size > 0) {
      fail(MPI_ERR_BASE, "the base is null, but the size is {}", shape.size);
    }
  });
  WindowMemory memory(MPI_WIN_FLAVOR_CREATE);
  memory.base_ = base;
  memory.describe(communicator, shape, nullptr);
  return memory;
}

WindowMemory WindowMemory::allocated(Communicator& communicator, Shape shape,
                                     const WindowHints& hints) {
  agree_on_demand(communicator, shape, hints);
  WindowMemory memory(MPI_WIN_FLAVOR_ALLOCATE);
  memory.allocate_apart(communicator, shape, hints.alignment());
  return memory;
}

WindowMemory WindowMemory::shared(Communicator& communicator, Shape shape,
                                  const WindowHints& hints) {
  if (!on_one_node(&communicator)) {
    const int other_node = node_of(&communicator, communicator.rank()) == 0 ? 1 : 0;
    fail(MPI_ERR_RMA_SHARED,
         "rank {} is on another node; split the communicator with MPI_COMM_TYPE_SHARED first",
         host->communicators->rank_at(&communicator, other_node, 0));
  }
  fail_together(&communicator, [&] {
    if (!communicator.peer(0).shares_memory()) {
      fail(MPI_ERR_RMA_SHARED,
           "this rank cannot share memory with rank 0; split the communicator with "
           "MPI_COMM_TYPE_SHARED first");
    }
  });
  const Demand demand = agree_on_demand(communicator, shape, hints);
  WindowMemory memory(MPI_WIN_FLAVOR_SHARED);
  if (demand.noncontiguous) {
    memory.allocate_apart(communicator, shape, hints.alignment());
  } else {
    memory.allocate_in_one_piece(communicator, demand.sizes, shape, demand.alignment);
  }
  return memory;
}

WindowMemory WindowMemory::dynamic() {
  WindowMemory memory(MPI_WIN_FLAVOR_DYNAMIC);
  memory.own_ = {.size = std::numeric_limits<MPI_Aint>::max(), .displacement_unit = 1};
  return memory;
}

void WindowMemory::allocate_apart(Communicator& communicator, Shape shape, std::size_t alignment) {
  fail_together(&communicator, [&] {
    if (shape.size > 0) {
      // Memory that was asked for as shared stays so in a forked child, as mmap's does.
      const AtFork at_fork = flavor_ == MPI_WIN_FLAVOR_SHARED ? AtFork::shared : AtFork::copied;
      allocation_.reset(allocate_for_window(shape.size, alignment, at_fork));
    }
  });
  base_ = allocation_.get();
  describe(communicator, shape, nullptr);
}

/// The first rank that asks for any memory allocates it all, so that its own part is aligned.
void WindowMemory::allocate_in_one_piece(Communicator& communicator,
                                         const std::vector<MPI_Aint>& sizes, Shape shape,
                                         std::size_t alignment) {
  std::vector<MPI_Aint> offsets{0};
  for (const MPI_Aint size : sizes) {
    offsets.push_back(offsets.back() + size);
  }
  const MPI_Aint total = offsets.back();
  if (total == 0) {
    describe(communicator, shape, nullptr);
    return;
  }
  const int owner = std::upper_bound(offsets.begin(), offsets.end(), 0) - offsets.begin() - 1;
  const int self = communicator.rank();
  weft_shared piece{};
  fail_together(&communicator, [&] {
    if (self == owner) {
      allocation_.reset(allocate_for_window(total, alignment, AtFork::shared));
      piece = locate_shareable(allocation_.get(), total).value_or(piece);
    }
  });
  broadcast(communicator, std::as_writable_bytes(std::span(&piece, 1)), owner);
  void* start = allocation_.get();
  fail_together(&communicator, [&] {
    if (self != owner) {
      start = mappings_.emplace_back(map_shared(piece, total)).get();
    }
  });
  for (int rank = 0; rank < communicator.size(); ++rank) {
    views_[rank] = static_cast<std::byte*>(start) + offsets[rank];
  }
  in_view_.push_back({start, static_cast<std::size_t>(total)});
  base_ = views_[self];
  piece.offset += offsets[self];
  describe(communicator, shape, &piece);
}

/// `shared` is for a part that lies in another process's allocation.
void WindowMemory::describe(Communicator& communicator, Shape shape, const weft_shared* shared) {
  own_.address = reinterpret_cast<std::uintptr_t>(base_);
  own_.size = shape.size;
  own_.displacement_unit = shape.displacement_unit;
  if (shape.size > 0) {
    const std::optional<weft_shared> place =
        shared != nullptr ? *shared : locate_shareable(base_, shape.size);
    own_.shared = place.value_or(weft_shared{});
    own_.shareable = place ? 1 : 0;
  }
  // MPI_Win_shared_query may look for that rank, and must not ask its way through the job.
  if (!on_one_node(&communicator)) {
    empty_below_ = first_rank_with_memory(communicator, shape.size);
  }
  views_[communicator.rank()] = base_;
}

void* WindowMemory::view(Communicator& communicator, int rank, const weft_osc_member& member) {
  if (const auto known = views_.find(rank); known != views_.end()) {
    return known->second;
  }
  if (member.shareable == 0 || !communicator.peer(rank).shares_memory()) {
    return nullptr;
  }
  void* const start = mappings_.emplace_back(map_shared(member.shared, member.size)).get();
  in_view_.push_back({start, member.size});
  return views_[rank] = start;
}

bool WindowMemory::overlaps(std::intptr_t low, std::intptr_t high) const {
  const auto meets = [&](std::uintptr_t start, std::size_t size) {
    return size != 0 && static_cast<std::intptr_t>(start) < high &&
           low < static_cast<std::intptr_t>(start + size);
  };
  return (flavor_ != MPI_WIN_FLAVOR_DYNAMIC && meets(own_.address, own_.size)) ||
         std::ranges::any_of(areas_,
                             [&](const auto& area) { return meets(area.first, area.second); }) ||
         std::ranges::any_of(in_view_, [&](weft_run part) {
           return meets(reinterpret_cast<std::uintptr_t>(part.base), part.size);
         });
}

void WindowMemory::require_dynamic() const {
  if (flavor_ != MPI_WIN_FLAVOR_DYNAMIC) {
    fail(MPI_ERR_RMA_FLAVOR, "the window was not made by MPI_Win_create_dynamic");
  }
}

void WindowMemory::attach(void* base, MPI_Aint size) {
  require_dynamic();
  check_shape({size, 1});
  const auto address = reinterpret_cast<std::uintptr_t>(base);
  if (size == 0) {
    empty_areas_.insert(address);
    return;
  }
  MPI_Aint end = 0;
  if (base == nullptr || __builtin_add_overflow(address, size, &end)) {
    fail(MPI_ERR_RMA_ATTACH, "there is no memory of {} bytes at {:#x}", size, address);
  }
  if (const auto after = areas_.lower_bound(end); after != areas_.begin()) {
    const auto [start, length] = *std::prev(after);
    if (start + length > address) {
      fail(MPI_ERR_RMA_ATTACH, "{} bytes at {:#x} overlap the {} bytes attached at {:#x}", size,
           address, length, start);
    }
  }
  areas_[address] = size;
}

std::size_t WindowMemory::detach(const void* base) {
  require_dynamic();
  const auto address = reinterpret_cast<std::uintptr_t>(base);
  if (const auto area = areas_.extract(address)) {
    return area.mapped();
  }
  if (!empty_areas_.extract(address)) {
    fail(MPI_ERR_RMA_ATTACH, "no attached region starts at {:#x}", address);
  }
  return 0;
}

void WindowMemory::abandon() {
  for (auto& mapping : mappings_) {
    std::ignore = mapping.release();
  }
  std::ignore = allocation_.release();
}

void WindowMemory::release() {
  mappings_.clear();
  allocation_.reset();
}

}  // namespace weft
