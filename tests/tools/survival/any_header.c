/* Compiled against any library's header, and run with fault tolerance on. The last rank dies, and
 * the others check what each failing call leaves behind, in that header's terms. */
#include <signal.h>
#include <string.h>

#include "../programs/expect.h"

#if defined(OPEN_MPI) || defined(WEFT_MPI)
#include <mpi-ext.h>
#endif

/* The header may be older than these, so they are declared here, and found at run time. */
__attribute__((weak)) int MPIX_Comm_ack_failed(MPI_Comm comm, int count, int* acknowledged);
__attribute__((weak)) int MPIX_Comm_get_failed(MPI_Comm comm, MPI_Group* failed);
__attribute__((weak)) int MPIX_Comm_iagree(MPI_Comm comm, int* flag, MPI_Request* request);
__attribute__((weak)) int MPIX_Comm_is_revoked(MPI_Comm comm, int* flag);
__attribute__((weak)) int MPIX_Comm_ishrink(MPI_Comm comm, MPI_Comm* made, MPI_Request* request);

static int rank;
static int victim;

static int class_of(int code) {
  int found = -1;
  MPI_Error_class(code, &found);
  return found;
}

static int is_named(int code, const char* name) {
  char text[MPI_MAX_ERROR_STRING];
  int length = 0;
  return MPI_Error_string(code, text, &length) == MPI_SUCCESS && strstr(text, name) != NULL;
}

static MPI_Comm handled_communicator;
static int handled_code;

static void note_error(MPI_Comm* communicator, int* code, ...) {
  handled_communicator = *communicator;
  handled_code = *code;
}

static void check_classes(MPI_Comm comm) {
  MPI_Errhandler handler;
  MPI_Comm_create_errhandler(note_error, &handler);
  MPI_Comm_set_errhandler(comm, handler);
  MPI_Errhandler_free(&handler);
  const int code = MPI_Recv(NULL, 0, MPI_INT, victim, 0, comm, MPI_STATUS_IGNORE);
  EXPECT(class_of(code) == MPIX_ERR_PROC_FAILED && is_named(code, "ERR_PROC_FAILED"));
  EXPECT(handled_code == code && handled_communicator == comm);
  MPI_Comm_call_errhandler(comm, MPIX_ERR_REVOKED);
  EXPECT(handled_code == MPIX_ERR_REVOKED && is_named(handled_code, "ERR_REVOKED"));
  EXPECT(is_named(MPIX_ERR_PROC_FAILED_PENDING, "ERR_PROC_FAILED_PENDING"));
}

static void expect_only_victim(MPI_Group group) {
  MPI_Group world;
  MPI_Comm_group(MPI_COMM_WORLD, &world);
  int size = 0;
  int first = 0;
  int in_world = -1;
  MPI_Group_size(group, &size);
  MPI_Group_translate_ranks(group, 1, &first, world, &in_world);
  EXPECT(size == 1 && in_world == victim);
  MPI_Group_free(&group);
  MPI_Group_free(&world);
}

static void acknowledge(MPI_Comm comm) {
  MPI_Group group;
  int count = -1;
  EXPECT(MPIX_Comm_failure_get_acked(comm, &group) == MPI_SUCCESS && group == MPI_GROUP_EMPTY);
  EXPECT(MPIX_Comm_get_failed(comm, &group) == MPI_SUCCESS);
  expect_only_victim(group);
  EXPECT(MPIX_Comm_ack_failed(comm, 0, &count) == MPI_SUCCESS && count == 0);
  EXPECT(MPIX_Comm_failure_ack(comm) == MPI_SUCCESS);
  EXPECT(MPIX_Comm_ack_failed(comm, 0, &count) == MPI_SUCCESS && count == 1);
  EXPECT(MPIX_Comm_failure_get_acked(comm, &group) == MPI_SUCCESS);
  expect_only_victim(group);
}

static void check_requests(MPI_Comm comm) {
  MPI_Request requests[3] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL, MPI_REQUEST_NULL};
  MPI_Status statuses[3];
  MPI_Irecv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, 1, comm, &requests[1]);
  MPI_Request wildcard = requests[1];
  EXPECT(class_of(MPI_Wait(&requests[1], statuses)) == MPIX_ERR_PROC_FAILED_PENDING);
  int index = -1;
  EXPECT(class_of(MPI_Waitany(3, requests, &index, statuses)) == MPIX_ERR_PROC_FAILED_PENDING);
  EXPECT(index == 1 && requests[1] == wildcard);

  MPI_Irecv(NULL, 0, MPI_INT, victim, 0, comm, &requests[0]);
  MPI_Irecv(NULL, 0, MPI_INT, rank, 2, comm, &requests[2]);
  EXPECT(class_of(MPI_Waitall(3, requests, statuses)) == MPI_ERR_IN_STATUS);
  EXPECT(class_of(statuses[0].MPI_ERROR) == MPIX_ERR_PROC_FAILED);
  EXPECT(class_of(statuses[1].MPI_ERROR) == MPIX_ERR_PROC_FAILED_PENDING);
  EXPECT(class_of(statuses[2].MPI_ERROR) == MPI_ERR_PENDING);
  EXPECT(requests[0] == MPI_REQUEST_NULL && requests[1] == wildcard);

  acknowledge(comm);
  MPI_Send(NULL, 0, MPI_INT, rank, 1, comm);
  MPI_Send(NULL, 0, MPI_INT, rank, 2, comm);
  EXPECT(MPI_Waitall(3, requests, statuses) == MPI_SUCCESS);
  EXPECT(statuses[1].MPI_SOURCE == rank && statuses[1].MPI_TAG == 1 && statuses[2].MPI_TAG == 2);
  EXPECT(requests[1] == MPI_REQUEST_NULL && requests[2] == MPI_REQUEST_NULL);
}

static void check_agreement(MPI_Comm comm) {
  const int without_survivors = ~((1 << victim) - 1);
  int flag = ~(1 << rank);
  EXPECT(class_of(MPIX_Comm_agree(comm, &flag)) == MPIX_ERR_PROC_FAILED);
  EXPECT(flag == without_survivors);
  MPIX_Comm_failure_ack(comm);
  EXPECT(MPIX_Comm_agree(comm, &flag) == MPI_SUCCESS && flag == without_survivors);
  MPI_Request request;
  flag = ~(1 << rank);
  EXPECT(MPIX_Comm_iagree(comm, &flag, &request) == MPI_SUCCESS);
  EXPECT(MPI_Wait(&request, MPI_STATUS_IGNORE) == MPI_SUCCESS && flag == without_survivors);
}

static void check_shrinking(MPI_Comm comm) {
  int flag = -1;
  EXPECT(MPIX_Comm_is_revoked(comm, &flag) == MPI_SUCCESS && flag == 0);
  MPI_Comm made[2];
  MPI_Request request;
  EXPECT(MPIX_Comm_ishrink(comm, &made[0], &request) == MPI_SUCCESS);
  EXPECT(MPI_Wait(&request, MPI_STATUS_IGNORE) == MPI_SUCCESS);
  EXPECT(MPI_Barrier(made[0]) == MPI_SUCCESS);
  EXPECT(rank != 0 || MPIX_Comm_revoke(comm) == MPI_SUCCESS);
  EXPECT(class_of(MPI_Recv(NULL, 0, MPI_INT, 0, 0, comm, MPI_STATUS_IGNORE)) == MPIX_ERR_REVOKED);
  EXPECT(MPIX_Comm_is_revoked(comm, &flag) == MPI_SUCCESS && flag == 1);
  EXPECT(MPIX_Comm_shrink(comm, &made[1]) == MPI_SUCCESS);
  for (int each = 0; each < 2; ++each) {
    EXPECT(size_of(made[each]) == victim && rank_in(made[each]) == rank);
    MPI_Comm_free(&made[each]);
  }
}

static int is_success_or_death(int code) {
  return code == MPI_SUCCESS || class_of(code) == MPIX_ERR_PROC_FAILED;
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  rank = rank_in(MPI_COMM_WORLD);
  victim = size_of(MPI_COMM_WORLD) - 1;
#ifdef MPIX_FT
  int* is_on = NULL;
  int found = 0;
  MPI_Comm_get_attr(MPI_COMM_WORLD, MPIX_FT, &is_on, &found);
  EXPECT(found && *is_on == 1);
#endif
  void (*const checks[])(MPI_Comm) = {check_classes, check_requests, check_agreement,
                                      check_shrinking};
  enum { check_count = sizeof checks / sizeof *checks };
  MPI_Comm copies[check_count];
  for (int each = 0; each < check_count; ++each) {
    MPI_Comm_dup(MPI_COMM_WORLD, &copies[each]);
  }
  MPI_Win window;
  MPI_Win_create(&victim, sizeof victim, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
  MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN);
  MPI_File file;
  EXPECT(MPI_File_open(MPI_COMM_WORLD, "shared", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL,
                       &file) == MPI_SUCCESS);
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == victim) {
    raise(SIGKILL);
  }

  for (int each = 0; each < check_count; ++each) {
    checks[each](copies[each]);
  }
  EXPECT(is_success_or_death(MPI_Win_free(&window)) && window == MPI_WIN_NULL);
  EXPECT(is_success_or_death(MPI_File_close(&file)) && file == MPI_FILE_NULL);
  EXPECT(is_success_or_death(MPI_Comm_disconnect(&copies[0])) && copies[0] == MPI_COMM_NULL);
  for (int each = 1; each < check_count; ++each) {
    EXPECT(MPI_Comm_free(&copies[each]) == MPI_SUCCESS && copies[each] == MPI_COMM_NULL);
  }
  puts("survived");
  return MPI_Finalize();
}
