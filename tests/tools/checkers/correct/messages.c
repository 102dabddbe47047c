/* Point-to-point messages, in partitions and on threads too. */
#include <pthread.h>

#include "parts.h"

static void exchange(const void* out, int count, void* in, int room, MPI_Datatype type, int tag) {
  MPI_Sendrecv(out, count, MPI_INT, right, tag, in, room, type, left, tag, WORLD,
               MPI_STATUS_IGNORE);
}

void messages(void) {
  EACH_COUNT(count) {
    int* out = filled(count, rank);
    int* unset = fresh(count);
    int* in = fresh(count);
    exchange(unset, count, in, count, MPI_INT, 0);
    free(in);
    /* The count is larger than the memory, but the message fits. */
    exchange(out, count, in = fresh(count), 2 * count + 100, MPI_INT, 0);
    expect_and_free(in, count, 1, left);

    MPI_Datatype gapped = every_other(count);
    exchange(out, count, in = fresh(2 * count - 1), 1, gapped, 0);
    expect_and_free(in, count, 2, left);
    MPI_Type_free(&gapped);

    MPI_Request requests[2];
    MPI_Recv_init(in = fresh(count), count, MPI_INT, right, 1, WORLD, &requests[0]);
    MPI_Send_init(out, count, MPI_INT, left, 1, WORLD, &requests[1]);
    MPI_Startall(2, requests);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    expect_and_free(in, count, 1, right);
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);

    /* A buffer may go once the program knows that its request is complete. */
    MPI_Message message;
    MPI_Issend(out, count, MPI_INT, right, 2, WORLD, &requests[1]);
    MPI_Mprobe(left, 2, WORLD, &message, MPI_STATUS_IGNORE);
    MPI_Imrecv(in = fresh(count), count, MPI_INT, &message, &requests[0]);
    for (int done = 0; !done;) {
      MPI_Request_get_status(requests[0], &done, MPI_STATUS_IGNORE);
    }
    expect_and_free(in, count, 1, left);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);

    MPI_Isendrecv_replace(out, count, MPI_INT, right, 3, left, 3, WORLD, &requests[0]);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
    expect_and_free(out, count, 1, left);
    free(unset);
  }
  /* The gap of this type holds red zones. */
  int* parts[2] = {fresh(4), fresh(4)};
  MPI_Aint places[2];
  MPI_Get_address(parts[0], &places[0]);
  MPI_Get_address(parts[1], &places[1]);
  MPI_Datatype apart;
  MPI_Type_create_hindexed_block(2, 4, places, MPI_INT, &apart);
  MPI_Type_commit(&apart);
  int* out = filled(8, rank);
  exchange(out, 8, MPI_BOTTOM, 1, apart, 4);
  MPI_Bcast(MPI_BOTTOM, 1, apart, 0, WORLD);
  expect_and_free(parts[0], 4, 1, ranks - 1);
  expect_and_free(parts[1], 4, 1, ranks + 3);
  MPI_Type_free(&apart);
  /* Nobody's buffer is never touched, and an error is thrown through the sanitizer's frames. */
  MPI_Sendrecv(out + 8, 8, MPI_INT, MPI_PROC_NULL, 0, out + 8, 8, MPI_INT, MPI_PROC_NULL, 0, WORLD,
               MPI_STATUS_IGNORE);
  MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
  EXPECT(MPI_Send(out, 1, MPI_INT, ranks, 0, WORLD) != MPI_SUCCESS);
  MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_ARE_FATAL);
  free(out);
}

void partitions(void) {
  EACH_COUNT(count) {
    int* out = filled(2 * count, rank);
    int* in = fresh(2 * count);
    MPI_Request requests[2];
    MPI_Precv_init(in, 2, count, MPI_INT, left, 0, WORLD, MPI_INFO_NULL, &requests[0]);
    MPI_Psend_init(out, 2, count, MPI_INT, right, 0, WORLD, MPI_INFO_NULL, &requests[1]);
    MPI_Startall(2, requests);
    MPI_Pready(0, requests[1]);
    for (int arrived = 0; !arrived;) {
      MPI_Parrived(requests[0], 0, &arrived);
    }
    expect_values(in, count, 1, left);
    MPI_Pready(1, requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    expect_and_free(in, 2 * count, 1, left);
    free(out);
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
  }
}

static void* exchange_on_thread(void* tag) {
  for (int count = 1; count < 100000; count *= 10) {
    int* out = filled(count, rank);
    int* in = fresh(count);
    exchange(out, count, in, count, MPI_INT, *(int*)tag);
    expect_and_free(in, count, 1, left);
    free(out);
  }
  return NULL;
}

void threads(void) {
  pthread_t started[3];
  int tags[3] = {10, 11, 12};
  for (int index = 0; index < 3; ++index) {
    pthread_create(&started[index], NULL, exchange_on_thread, &tags[index]);
  }
  for (int index = 0; index < 3; ++index) {
    pthread_join(started[index], NULL);
  }
}
