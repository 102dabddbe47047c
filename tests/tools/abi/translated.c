/* Compiled against another library's header: whatever differs between its ABI and ours. */
#include <stdlib.h>
#include <string.h>

#include "../programs/expect.h"

enum { made_up_code = 12345 };
static int raised = 0;

static void remember(MPI_Comm* comm, int* code, ...) {
  EXPECT(*comm == MPI_COMM_WORLD);
  raised = *code;
  if (*code != made_up_code) {
    MPI_Error_class(*code, &raised);
  }
}

static void add(void* given, void* kept, int* count, MPI_Datatype* type) {
  EXPECT(*type == MPI_INT && *count == 1);
  *(int*)kept += *(int*)given;
}

static void check_statuses(int rank, int ranks) {
  int got[3];
  int count = 0;
  MPI_Request requests[2];
  MPI_Status statuses[2];
  MPI_Irecv(got, 3, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &requests[0]);
  MPI_Isend(&rank, 1, MPI_INT, (rank + 1) % ranks, 9, MPI_COMM_WORLD, &requests[1]);
  MPI_Waitall(2, requests, statuses);
  EXPECT(requests[0] == MPI_REQUEST_NULL);

  MPI_Fint in_fortran[8];
  MPI_Status_c2f(&statuses[0], in_fortran);
  MPI_Status_f2c(in_fortran, &statuses[1]);
  MPI_Get_count(&statuses[1], MPI_INT, &count);
  EXPECT(count == 1 && statuses[1].MPI_SOURCE == got[0] && statuses[1].MPI_TAG == 9);

  statuses[0].MPI_ERROR = 12345;
  MPI_Recv(got, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD, statuses);
  MPI_Status_set_elements(statuses, MPI_INT, 7);
  MPI_Get_count(statuses, MPI_INT, &count);
  EXPECT(statuses[0].MPI_SOURCE == MPI_PROC_NULL && statuses[0].MPI_TAG == MPI_ANY_TAG);
  EXPECT(count == 7 && statuses[0].MPI_ERROR == 12345);
}

static int answer_query(void* state, MPI_Status* status) {
  status->MPI_SOURCE = MPI_PROC_NULL;
  status->MPI_TAG = *(int*)state;
  MPI_Status_set_cancelled(status, 0);
  return MPI_Status_set_elements(status, MPI_SHORT, 3);
}

static int free_nothing(void* state) {
  return state != NULL ? MPI_SUCCESS : MPI_ERR_ARG;
}

static int cancel_nothing(void* state, int complete) {
  return complete ? MPI_SUCCESS : free_nothing(state);
}

static int note_owner(MPI_Comm owner, int key, void* value, void* state) {
  *(MPI_Comm*)state = key != MPI_KEYVAL_INVALID && value == &raised ? owner : MPI_COMM_NULL;
  return MPI_SUCCESS;
}

static void check_callbacks(int ranks) {
  int total = 1;
  MPI_Op op;
  MPI_Op_create(add, 1, &op);
  MPI_Allreduce(MPI_IN_PLACE, &total, 1, MPI_INT, op, MPI_COMM_WORLD);
  EXPECT(total == ranks);

  MPI_Request request;
  MPI_Status status;
  MPI_Grequest_start(answer_query, free_nothing, cancel_nothing, &ranks, &request);
  MPI_Grequest_complete(request);
  MPI_Wait(&request, &status);
  MPI_Get_count(&status, MPI_SHORT, &total);
  EXPECT(status.MPI_SOURCE == MPI_PROC_NULL && status.MPI_TAG == ranks && total == 3);

  int key = 0;
  MPI_Comm owner = MPI_COMM_NULL;
  MPI_Comm copy;
  MPI_Comm_create_keyval(MPI_COMM_DUP_FN, note_owner, &key, &owner);
  MPI_Comm_set_attr(MPI_COMM_SELF, key, &raised);
  MPI_Comm_dup(MPI_COMM_SELF, &copy);
  MPI_Comm kept = MPI_Comm_f2c(MPI_Comm_c2f(copy));
  MPI_Comm_free(&copy);
  EXPECT(owner == kept && copy == MPI_COMM_NULL);
  MPI_Comm_delete_attr(MPI_COMM_SELF, key);
  EXPECT(owner == MPI_COMM_SELF);
}

static void check_errors(void) {
  MPI_Errhandler handler;
  MPI_Comm_create_errhandler(remember, &handler);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
  const int code = MPI_Send(&raised, 1, MPI_INT, 0, -5, MPI_COMM_WORLD);
  EXPECT(code != MPI_SUCCESS && code <= MPI_ERR_LASTCODE && raised == MPI_ERR_TAG);
#ifdef OPEN_MPI
  EXPECT(code == MPI_ERR_TAG);
#endif
  /* In the standard ABI, these are MPI_PROC_NULL and MPI_ANY_TAG. */
  MPI_Send(&raised, 1, MPI_INT, -3, 0, MPI_COMM_WORLD);
  EXPECT(raised == MPI_ERR_RANK);
  MPI_Iprobe(0, -2, MPI_COMM_WORLD, &raised, MPI_STATUS_IGNORE);
  EXPECT(raised == MPI_ERR_TAG);
  MPI_Comm_call_errhandler(MPI_COMM_WORLD, made_up_code);
  EXPECT(raised == made_up_code);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL);

  int added = 0;
  int found = 0;
  int* last = NULL;
  char text[MPI_MAX_ERROR_STRING];
  MPI_Add_error_class(&added);
  MPI_Add_error_string(added, "mine");
  MPI_Error_string(added, text, &found);
  EXPECT(added > MPI_ERR_LASTCODE && found == 4 && strcmp(text, "mine") == 0);
  MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_LASTUSEDCODE, &last, &found);
  EXPECT(found && *last >= added);
}

static void check_constants(void) {
  int answer = 0;
  int* value = NULL;
  MPI_Comm_compare(MPI_COMM_WORLD, MPI_COMM_WORLD, &answer);
  EXPECT(answer == MPI_IDENT);
  MPI_Topo_test(MPI_COMM_WORLD, &answer);
  EXPECT(answer == MPI_UNDEFINED);
  MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, &value, &answer);
  EXPECT(answer && *value >= 32767);

  MPI_Comm graph;
  int ends[2];
  MPI_Dist_graph_create_adjacent(MPI_COMM_SELF, 0, ends, MPI_UNWEIGHTED, 0, ends, MPI_UNWEIGHTED,
                                 MPI_INFO_NULL, 0, &graph);
  MPI_Dist_graph_neighbors_count(graph, &ends[0], &ends[1], &answer);
  EXPECT(!answer);
}

static void check_datatypes(void) {
  /* 19 is the standard ABI's MPI_DISTRIBUTE_DFLT_DARG. */
  const int sizes[] = {50, 6};
  const int ways[] = {MPI_DISTRIBUTE_CYCLIC, MPI_DISTRIBUTE_BLOCK};
  const int blocks[] = {19, MPI_DISTRIBUTE_DFLT_DARG};
  const int processes[] = {2, 1};
  MPI_Datatype dealt;
  int size = 0;
  MPI_Type_create_darray(2, 0, 2, sizes, ways, blocks, processes, MPI_ORDER_FORTRAN, MPI_CHAR,
                         &dealt);
  MPI_Type_size(dealt, &size);
  EXPECT(size == (19 + 12) * 6);
  int numbers[12];
  MPI_Aint no_address = 0;
  MPI_Datatype element;
  MPI_Type_get_contents(dealt, 12, 0, 1, numbers, &no_address, &element);
  EXPECT(memcmp(&numbers[5], ways, sizeof ways) == 0 && element == MPI_CHAR);
  EXPECT(memcmp(&numbers[7], blocks, sizeof blocks) == 0 && numbers[11] == MPI_ORDER_FORTRAN);

#if !defined(OPEN_MPI) || OMPI_ENABLE_MPI1_COMPAT
  const int lengths[] = {1, 2, 1};
  const MPI_Aint places[] = {-4, 0, 20};
  const MPI_Datatype types[] = {MPI_LB, MPI_INT, MPI_UB};
  MPI_Datatype marked;
  MPI_Aint lower = 0;
  MPI_Aint extent = 0;
  MPI_Type_create_struct(3, lengths, places, types, &marked);
  MPI_Type_get_extent(marked, &lower, &extent);
  MPI_Type_size(marked, &size);
  EXPECT(lower == -4 && extent == 24 && size == 8);
#endif
}

/* The standard forbids these, but other libraries let some of them pass. */
static void check_liberties(int rank, int ranks) {
  int all[16] = {0};
  all[rank] = rank + 1;
  MPI_Allgather(&all[rank], 1, MPI_INT, all, 1, MPI_INT, MPI_COMM_WORLD);
  EXPECT(all[0] == 1 && all[ranks - 1] == ranks);
  all[rank] = -rank;
  MPI_Gather(&all[rank], 1, MPI_INT, all, 1, MPI_INT, 0, MPI_COMM_WORLD);
  EXPECT(rank > 0 || all[ranks - 1] == 1 - ranks);
  int sum = 1;
  MPI_Scan(&sum, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  MPI_Allreduce(&sum, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  EXPECT(sum == ranks * (ranks + 1) / 2);

  unsigned char bytes[] = {126 + rank, 'a' + rank};
  MPI_Allreduce(MPI_IN_PLACE, &bytes[0], 1, MPI_BYTE, MPI_MAX, MPI_COMM_WORLD);
  MPI_Allreduce(MPI_IN_PLACE, &bytes[1], 1, MPI_CHARACTER, MPI_MIN, MPI_COMM_WORLD);
  EXPECT(bytes[0] == 125 + ranks && bytes[1] == 'a');
}

static void check_room(int rank) {
  struct {
    char text[MPI_MAX_OBJECT_NAME];
    char after;
  } name = {.after = '!'};
  char longer[200] = {0};
  int length = 0;
  memset(longer, 'n', sizeof longer - 1);
  MPI_Comm_set_name(MPI_COMM_SELF, longer);
  MPI_Comm_get_name(MPI_COMM_SELF, name.text, &length);
  EXPECT(length == MPI_MAX_OBJECT_NAME - 1 && name.text[length] == '\0' && name.after == '!');

  enum { bytes = 100000 };
  static char attached[bytes + MPI_BSEND_OVERHEAD];
  static char message[bytes];
  void* detached = NULL;
  MPI_Buffer_attach(attached, sizeof attached);
  MPI_Bsend(message, bytes, MPI_CHAR, rank, 1, MPI_COMM_WORLD);
  MPI_Recv(message, bytes, MPI_CHAR, rank, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_Buffer_detach(&detached, &length);
  EXPECT(detached == attached && length == sizeof attached);
}

static void check_window_and_file(int rank) {
  int* cell = NULL;
  int* flavor = NULL;
  int found = 0;
  MPI_Win window;
  MPI_Win_allocate(sizeof *cell, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &cell, &window);
  MPI_Win_get_attr(window, MPI_WIN_CREATE_FLAVOR, &flavor, &found);
  EXPECT(found && *flavor == MPI_WIN_FLAVOR_ALLOCATE);
  MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank, MPI_MODE_NOCHECK, window);
  MPI_Accumulate(&rank, 1, MPI_INT, rank, 0, 1, MPI_INT, MPI_REPLACE, window);
  MPI_Win_unlock(rank, window);
  EXPECT(*cell == rank);
  MPI_Win_free(&window);

  const int mode = MPI_MODE_RDWR | MPI_MODE_CREATE | MPI_MODE_DELETE_ON_CLOSE;
  MPI_File file;
  MPI_Offset position = 0;
  MPI_Error_class(MPI_File_open(MPI_COMM_WORLD, "none", MPI_MODE_RDONLY, MPI_INFO_NULL, &file),
                  &found);
  EXPECT(found == MPI_ERR_NO_SUCH_FILE);
  MPI_File_open(MPI_COMM_WORLD, "made", mode, MPI_INFO_NULL, &file);
  MPI_File_get_amode(file, &found);
  MPI_File_seek(file, 5, MPI_SEEK_SET);
  MPI_File_seek(file, 2, MPI_SEEK_CUR);
  MPI_File_get_position(file, &position);
  MPI_File_close(&file);
  EXPECT(found == mode && position == 7 && file == MPI_FILE_NULL && window == MPI_WIN_NULL);
}

int main(int argc, char** argv) {
  int level = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
  EXPECT(level >= MPI_THREAD_FUNNELED && level <= MPI_THREAD_MULTIPLE);
  const int rank = rank_in(MPI_COMM_WORLD);
  const int ranks = size_of(MPI_COMM_WORLD);
  MPI_Comm other;
  MPI_Comm_get_parent(&other);
  const int child = other != MPI_COMM_NULL;
  check_statuses(rank, ranks);
  check_callbacks(ranks);
  check_errors();
  check_constants();
  check_datatypes();
  check_liberties(rank, ranks);
  check_room(rank);
  if (!child) {
    check_window_and_file(rank);
    MPI_Comm_spawn(argv[0], MPI_ARGV_NULL, 2, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &other,
                   MPI_ERRCODES_IGNORE);
  }
  if (other != MPI_COMM_NULL) {
    MPI_Comm_disconnect(&other);
  }
  char version[MPI_MAX_LIBRARY_VERSION_STRING];
  MPI_Get_library_version(version, &level);
  if (rank == 0) {
    printf("%s of %d on %.4s\n", child ? "child" : "parent", ranks, version);
  }
  return MPI_Finalize();
}
