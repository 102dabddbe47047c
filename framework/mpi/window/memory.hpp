// A window's memory, in each of the four flavors: who owns it, and where this rank's part lies.
#pragma once

#include <mpi.h>
#include <weft/osc.h>

#include <cstddef>
#include <map>
#include <memory>
#include <set>
#include <vector>

namespace weft {

class Communicator;
class WindowHints;

/// The functions that make one from a communicator are collective, and fail on every rank or on
/// none.
class WindowMemory {
 public:
  /// What one rank asks for.
  struct Shape {
    MPI_Aint size;
    MPI_Aint displacement_unit;
  };

  static WindowMemory given(Communicator& communicator, void* base, Shape shape);
  static WindowMemory allocated(Communicator& communicator, Shape shape, const WindowHints& hints);
  static WindowMemory shared(Communicator& communicator, Shape shape, const WindowHints& hints);
  static WindowMemory dynamic();

  int flavor() const { return flavor_; }
  void* base() const { return base_; }
  const weft_osc_member& own() const { return own_; }
  /// No rank below this one has any memory.
  int empty_below() const { return empty_below_; }

  /// Where this process can load and store the part of `rank`, or null if it cannot.
  void* view(Communicator& communicator, int rank, const weft_osc_member& member);

  /// Whether any address from `low` to before `high` is of this rank's part, or of one in view.
  bool overlaps(std::intptr_t low, std::intptr_t high) const;

  /// These keep the list of attached areas. `detach` returns the size that was attached.
  void attach(void* base, MPI_Aint size);
  std::size_t detach(const void* base);

  void release();
  /// Leaves the memory to the program for good, since it may go on using it after MPI_Finalize.
  void abandon();

 private:
  struct Free {
    void operator()(void* memory) const;
  };
  struct Unmap {
    void operator()(void* memory) const;
  };

  explicit WindowMemory(int flavor) : flavor_(flavor) {}
  void allocate_apart(Communicator& communicator, Shape shape, std::size_t alignment);
  void allocate_in_one_piece(Communicator& communicator, const std::vector<MPI_Aint>& sizes,
                             Shape shape, std::size_t alignment);
  void describe(Communicator& communicator, Shape shape, const weft_shared* shared);
  void require_dynamic() const;

  weft_osc_member own_{};
  int empty_below_ = 0;
  int flavor_;
  void* base_ = nullptr;
  std::unique_ptr<void, Free> allocation_;
  std::vector<std::unique_ptr<void, Unmap>> mappings_;
  std::map<int, void*> views_;
  std::vector<weft_run> in_view_;
  /// Sizes by address. Empty areas overlap nothing, so they are kept apart.
  std::map<std::uintptr_t, std::size_t> areas_;
  std::multiset<std::uintptr_t> empty_areas_;
};

}  // namespace weft
