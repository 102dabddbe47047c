// Attributes between the languages: Fortran's are integers, and C's are addresses.
#include <mutex>
#include <unordered_set>

#include "fortran/arguments.hpp"

namespace weft::fortran {
namespace {

/// One lasting cell for each value that Fortran has ever stored. Callbacks in either language may
/// copy or drop an attribute unseen, so nobody could tell when a cell is free.
struct Cells {
  std::mutex mutex;
  std::unordered_set<MPI_Aint> values;
  std::unordered_set<const void*> addresses;
};

Cells& cells() {
  static auto* const all = new Cells;
  return *all;
}

bool points_at_int(int keyval) {
#ifndef WEFT_MPICH_ABI
  if (keyval == MPI_FT) {
    return true;
  }
#endif
  for (const int known :
       {MPI_TAG_UB, MPI_IO, MPI_HOST, MPI_WTIME_IS_GLOBAL, MPI_APPNUM, MPI_LASTUSEDCODE,
        MPI_UNIVERSE_SIZE, MPI_WIN_DISP_UNIT, MPI_WIN_CREATE_FLAVOR, MPI_WIN_MODEL}) {
    if (keyval == known) {
      return true;
    }
  }
  return false;
}

}  // namespace

int keyval_in(int keyval) {
#ifdef WEFT_MPICH_ABI
  // There each predefined key is one more in Fortran than in C.
  if (keyval > MPI_TAG_UB && keyval <= MPI_WIN_MODEL + 1 && keyval % 2 == 0) {
    return keyval - 1;
  }
#endif
  return keyval;
}

void* attribute_in(MPI_Aint value) {
  const std::lock_guard lock(cells().mutex);
  const MPI_Aint* cell = &*cells().values.insert(value).first;
  cells().addresses.insert(cell);
  return const_cast<MPI_Aint*>(cell);
}

MPI_Aint attribute_out(int keyval, void* value) {
  if (points_at_int(keyval)) {
    return *static_cast<const int*>(value);
  }
  const std::lock_guard lock(cells().mutex);
  return keyval == MPI_WIN_SIZE || cells().addresses.contains(value)
             ? *static_cast<const MPI_Aint*>(value)
             : adapter::cast<MPI_Aint>(value);
}

}  // namespace weft::fortran
