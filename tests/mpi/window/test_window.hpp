// A window of any flavor, and a fixture that runs a test on each.
#pragma once

#include <cstdint>
#include <cstring>
#include <map>
#include <vector>

#include "support/world.hpp"

namespace weft::test {

enum class Flavor {
  create,
  create_on_alloc_mem,
  allocate,
  allocate_shared,
  dynamic,
  dynamic_on_alloc_mem
};

class Hints {
 public:
  Hints(const std::map<std::string, std::string>& values = {});
  Hints(const Hints&) = delete;
  Hints& operator=(const Hints&) = delete;
  ~Hints() { OK(MPI_Info_free(&info_)); }
  operator MPI_Info() const { return info_; }

 private:
  MPI_Info info_ = MPI_INFO_NULL;
};

/// Zeroed memory on every rank, with guards round it where the test provides it. Errors return.
class TestWindow {
 public:
  TestWindow(Flavor flavor, MPI_Aint size, const Hints& hints = {},
             MPI_Comm communicator = MPI_COMM_WORLD);
  TestWindow(const TestWindow&) = delete;
  TestWindow& operator=(const TestWindow&) = delete;
  ~TestWindow();

  operator MPI_Win() const { return window_; }
  /// The displacement of a byte of that rank's memory.
  MPI_Aint at(int target, MPI_Aint offset = 0) const { return starts_[target] + offset; }
  template <class T>
  T* own() const {
    return reinterpret_cast<T*>(base_);
  }
  /// Separates loads and stores from the operations of other ranks, outside any epoch.
  void settle() const;

 private:
  void provide_memory();

  Flavor flavor_;
  MPI_Aint size_;
  MPI_Comm communicator_;
  MPI_Win window_ = MPI_WIN_NULL;
  unsigned char* base_ = nullptr;
  unsigned char* provided_ = nullptr;
  std::vector<unsigned char> heap_;
  std::vector<MPI_Aint> starts_;
};

/// Holds MPI_Win_lock_all.
class LockAll {
 public:
  explicit LockAll(MPI_Win window) : window_(window) { OK(MPI_Win_lock_all(0, window)); }
  LockAll(const LockAll&) = delete;
  LockAll& operator=(const LockAll&) = delete;
  ~LockAll() { OK(MPI_Win_unlock_all(window_)); }

 private:
  MPI_Win window_;
};

/// Commits a type and frees it in the end.
class Committed {
 public:
  template <class Constructor, class... Arguments>
  explicit Committed(Constructor constructor, Arguments... arguments) {
    OK(constructor(arguments..., &type_));
    OK(MPI_Type_commit(&type_));
  }
  Committed(const Committed&) = delete;
  Committed& operator=(const Committed&) = delete;
  ~Committed() { OK(MPI_Type_free(&type_)); }
  operator MPI_Datatype() const { return type_; }

 private:
  MPI_Datatype type_ = MPI_DATATYPE_NULL;
};

inline int next_rank() {
  return (rank() + 1) % ranks();
}
inline int previous_rank() {
  return (rank() + ranks() - 1) % ranks();
}
bool world_on_one_node();
/// How many mappings this process has.
int mapping_count();
/// The value of a hint that is in use, or "".
std::string hint_of(MPI_Win window, const char* key);
/// The caller frees it.
MPI_Group group_of(const std::vector<int>& members);

class OnEveryFlavor : public testing::TestWithParam<Flavor> {
 protected:
  void SetUp() override;
};

std::string flavor_name(const testing::TestParamInfo<Flavor>& flavor);

}  // namespace weft::test

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is the name of a type.
#define ON_EVERY_FLAVOR(Suite)                                                                 \
  using Suite = OnEveryFlavor;                                                                 \
  INSTANTIATE_TEST_SUITE_P(                                                                    \
      , Suite,                                                                                 \
      testing::Values(Flavor::create, Flavor::create_on_alloc_mem, Flavor::allocate,           \
                      Flavor::allocate_shared, Flavor::dynamic, Flavor::dynamic_on_alloc_mem), \
      flavor_name)
// NOLINTEND(bugprone-macro-parentheses)
