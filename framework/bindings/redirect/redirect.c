/* What mpirun puts in LD_AUDIT. The dynamic loader shows it the name of each library
 * before any search, and it answers for other MPIs' with Weft's. Unlike preloading,
 * this costs other programs nothing, and keeps a profiler ahead of MPI in the order of symbols. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const char* const replacements[][2] = {
    {"libmpi.so.0", "mpich-abi/libmpi.so.12"},
    {"libmpi.so.12", "mpich-abi/libmpi.so.12"},
    {"libmpich.so", "mpich-abi/libmpi.so.12"},
    {"libmpich.so.12", "mpich-abi/libmpi.so.12"},
    {"libmpifort.so.0", "mpich-abi/libmpichfort.so.12"},
    {"libmpifort.so.12", "mpich-abi/libmpichfort.so.12"},
    {"libmpichfort.so.12", "mpich-abi/libmpichfort.so.12"},
    {"libmpi.so.40", "openmpi-abi/libmpi.so.40"},
    {"libmpi_mpifh.so.40", "openmpi-abi/libmpi_mpifh.so.40"},
    {"libmpi_usempi_ignore_tkr.so.40", "openmpi-abi/libmpi_usempi_ignore_tkr.so.40"},
    {"libmpi_usempif08.so.40", "openmpi-abi/libmpi_usempif08.so.40"}};

#pragma GCC visibility push(default)

unsigned la_version(unsigned version) {
  return version < LAV_CURRENT ? version : LAV_CURRENT;
}

char* la_objsearch(const char* name, uintptr_t* cookie, unsigned stage) {
  (void)cookie;
  static char path[PATH_MAX];
  const char* slash = strrchr(name, '/');
  Dl_info self;
  for (size_t row = 0; stage == LA_SER_ORIG && row < sizeof replacements / sizeof *replacements;
       ++row) {
    if (strcmp(slash != NULL ? slash + 1 : name, replacements[row][0]) == 0 &&
        dladdr(path, &self) != 0) {
      const int folder = (int)(strrchr(self.dli_fname, '/') - self.dli_fname);
      snprintf(path, sizeof path, "%.*s/../%s", folder, self.dli_fname, replacements[row][1]);
      return access(path, F_OK) == 0 ? path : (char*)name;
    }
  }
  return (char*)name;
}
