/* Prints the nanoseconds of calls that never wait, each as the best of many short runs. */
#include <mpi.h>
#include <stdio.h>

enum { calls = 20000, runs = 40 };

static double value;
static MPI_Win window;

static void send_and_receive(void) {
  MPI_Send(&value, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
  MPI_Recv(&value, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void start_and_wait(void) {
  double received = 0;
  MPI_Request requests[2];
  MPI_Irecv(&received, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, requests);
  MPI_Isend(&value, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, requests + 1);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

static void reduce(void) {
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
}

static void put_and_flush(void) {
  MPI_Put(&value, 1, MPI_DOUBLE, 0, 0, 1, MPI_DOUBLE, window);
  MPI_Win_flush(0, window);
}

static void time_calls(const char* name, void (*step)(void), int calls_in_step) {
  double best = 1;
  for (int run = 0; run < runs; ++run) {
    const double start = MPI_Wtime();
    for (int call = 0; call < calls; ++call) {
      step();
    }
    const double each = (MPI_Wtime() - start) / calls / calls_in_step;
    best = each < best ? each : best;
  }
  printf("%s %.1f\n", name, best * 1e9);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  double* cell = NULL;
  MPI_Win_allocate(sizeof *cell, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &cell, &window);
  MPI_Win_lock_all(0, window);
  time_calls("Send,Recv", send_and_receive, 2);
  time_calls("Irecv,Isend,Waitall", start_and_wait, 3);
  time_calls("Allreduce", reduce, 1);
  time_calls("Put,Win_flush", put_and_flush, 2);
  MPI_Win_unlock_all(window);
  MPI_Win_free(&window);
  return MPI_Finalize();
}
