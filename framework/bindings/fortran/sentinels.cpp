// Makes all the Fortran code of a process share the common blocks of the sentinels. Each object
// file defines them, so libraries that are opened with RTLD_LOCAL would each keep an instance.
//
// Our instances count as initialised data. The GNU linker therefore drops a library's own
// definitions for ours, even if that library hides its symbols. One that was linked in another way,
// as against MPICH, keeps its own, and the dynamic loader decides: the first such library brings us
// in and binds us to its instances, and all later ones find ours, which we make global. So code
// refers to at most two instances of a block: the one that we are bound to, and our own.
#include "fortran/sentinels.hpp"

#include <dlfcn.h>

namespace weft::fortran {
namespace {

[[gnu::constructor]] void share_sentinels() {
  // The handle is never closed, since C keeps the addresses below.
  if (Dl_info self; dladdr(reinterpret_cast<void*>(share_sentinels), &self) != 0) {
    dlopen(self.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_GLOBAL);
  }
  MPI_F_STATUS_IGNORE = static_cast<MPI_Fint*>(sentinel::status_ignore.front());
  MPI_F_STATUSES_IGNORE = static_cast<MPI_Fint*>(sentinel::statuses_ignore.front());
  // A variable of mpi_f08's own follows the two instances of a block.
  constexpr std::size_t in_f08 = sentinel::status_ignore.size() > 2 ? 2 : 0;
  MPI_F08_STATUS_IGNORE = static_cast<MPI_F08_status*>(sentinel::status_ignore[in_f08]);
  MPI_F08_STATUSES_IGNORE = static_cast<MPI_F08_status*>(sentinel::statuses_ignore[in_f08]);
}

}  // namespace
}  // namespace weft::fortran
