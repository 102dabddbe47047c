/* slow_set_up FILE: stands in for the slow functions of other libraries, each of which waits until
 * another thread has been through MPI. It prints those that the first process has reached. */
#include <dlfcn.h>
#include <string.h>

#include "visitor.h"

#define WORLD MPI_COMM_WORLD
#define EXPORTED __attribute__((visibility("default")))

static int is_child;

static void reached(const char* place) {
  if (visit != NULL && !is_child) {
    await_visit(place);
    puts(place);
  }
}

/* No function here has more arguments, and all are pointers or integers. */
typedef int Function(void*, void*, void*, void*, void*, void*);

#define STAND_IN(name)                                                      \
  EXPORTED int name(void* a, void* b, void* c, void* d, void* e, void* f) { \
    Function* real = NULL;                                                  \
    *(void**)&real = dlsym(RTLD_NEXT, #name);                               \
    reached(#name);                                                         \
    return real(a, b, c, d, e, f);                                          \
  }

STAND_IN(hwloc_topology_load)
STAND_IN(posix_spawn)
STAND_IN(PMIx_Init)
STAND_IN(PMIx_Commit)
STAND_IN(PMIx_Spawn)

EXPORTED void* dlopen(const char* path, int flags) {
  void* (*real)(const char*, int) = NULL;
  *(void**)&real = dlsym(RTLD_NEXT, "dlopen");
  const char* name = path != NULL ? strrchr(path, '/') : NULL;
  name = name != NULL ? name + 1 : path;
  if (name != NULL && (strncmp(name, "mca_", 4) == 0 || strncmp(name, "libucp", 6) == 0)) {
    reached(name);
  }
  return real(path, flags);
}

/* Allowed while MPI is starting. */
static void use_info(void) {
  MPI_Info info = MPI_INFO_NULL;
  MPI_Info_create(&info);
  MPI_Info_free(&info);
}

static void use_each_framework(const char* path) {
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_vector(2, 1, 2, MPI_INT, &type);
  MPI_Type_commit(&type);
  MPI_Type_free(&type);

  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Ibarrier(WORLD, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);

  MPI_Info hardware = MPI_INFO_NULL;
  MPI_Get_hw_resource_info(&hardware);
  MPI_Info_free(&hardware);

  MPI_Win window = MPI_WIN_NULL;
  MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &window);
  MPI_Win_free(&window);

  MPI_File file = MPI_FILE_NULL;
  EXPECT(MPI_File_open(WORLD, path, MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file) == 0);
  MPI_File_close(&file);
}

int main(int count, char** words) {
  is_child = count == 1;
  start_visitor(use_info);
  MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &(int){0});
  visit = message_to_self;
  MPI_Comm other = MPI_COMM_NULL;
  if (is_child) {
    MPI_Comm_get_parent(&other);
  } else {
    use_each_framework(words[1]);
    /* A child without shared memory makes its parents open the network. */
    MPI_Info hints = MPI_INFO_NULL;
    MPI_Info_create(&hints);
    if (count > 2) {
      MPI_Info_set(hints, "env", words[2]);
    }
    MPI_Comm_spawn(words[0], MPI_ARGV_NULL, 1, hints, 0, WORLD, &other, MPI_ERRCODES_IGNORE);
    MPI_Info_free(&hints);
  }
  MPI_Comm_disconnect(&other);
  stop_visitor();
  return MPI_Finalize();
}
