/* What one message from rank 0 to a waiting receive on rank 1 costs both of them, seen from outside
 * the library. Usage: message_costs [COUNTER], where the file COUNTER counts the messages that an
 * adapter has received. Prints a line for each scene:
 *
 *   NAME copies C frames F socket_bytes B adapter_messages M registrations R
 *
 * C is how often memcpy and memmove went over the data, which leaves out the packing of short runs.
 * R is for all repetitions together, and counts calls to libibverbs. */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "frames.h"

enum { copied, frames, socket_bytes, adapter_messages, registrations, kinds };
enum { repetitions = 40, shortest_counted_copy = 1000, run_size = 16 };

/* Only the main thread counts: PMIx and UCX have threads of their own. */
static _Thread_local long long counts[kinds];
static const char* adapter_counter;
static int rank;

/* The compiler would turn a plain call of bcopy into one of memmove. */
static void (*const volatile move_bytes)(const void*, void*, size_t) = bcopy;

void* memmove(void* to, const void* from, size_t size) {
  counts[copied] += size >= shortest_counted_copy ? (long long)size : 0;
  move_bytes(from, to, size);
  return to;
}

void* memcpy(void* to, const void* from, size_t size) {
  counts[copied] += size >= shortest_counted_copy ? (long long)size : 0;
  move_bytes(from, to, size);
  return to;
}

static ssize_t count_written(long size) {
  counts[socket_bytes] += size > 0 ? size : 0;
  return size;
}

ssize_t send(int socket, const void* buffer, size_t size, int flags) {
  return count_written(syscall(SYS_sendto, socket, buffer, size, flags, NULL, 0));
}

ssize_t sendmsg(int socket, const struct msghdr* message, int flags) {
  return count_written(syscall(SYS_sendmsg, socket, message, flags));
}

/* Every way of registering memory in libibverbs ends here. */
void* ibv_reg_mr_iova2(void* domain, void* base, size_t size, unsigned long long address,
                       unsigned access) {
  void* (*real)(void*, void*, size_t, unsigned long long, unsigned) = NULL;
  *(void**)&real = dlsym(dlopen("libibverbs.so.1", RTLD_LAZY | RTLD_NOLOAD), "ibv_reg_mr_iova2");
  ++counts[registrations];
  return real(domain, base, size, address, access);
}

/* Collective. Adds `sign` times every count to `sums`, while no rank runs ahead. */
static void add_counts(long long* sums, int sign) {
  MPI_Barrier(MPI_COMM_WORLD);
  char text[32] = "0";
  if (rank == 0 && adapter_counter != NULL) {
    usleep(50000); /* Linux refreshes it only every 10 ms. */
    FILE* file = fopen(adapter_counter, "r");
    EXPECT(file != NULL && fgets(text, sizeof text, file) != NULL && fclose(file) == 0);
  }
  counts[adapter_messages] = strtoll(text, NULL, 10);
  counts[frames] = (long long)network_operations();
  for (int kind = 0; kind < kinds; ++kind) {
    sums[kind] += sign * counts[kind];
  }
  MPI_Barrier(MPI_COMM_WORLD);
}

enum Way { standard, synchronous, persistent, strided, constant };

struct Scene {
  const char* name;
  int size;
  enum Way way;
};

static void start(const struct Scene* scene, char* data, MPI_Datatype type, MPI_Request* request) {
  if (scene->way == persistent) {
    MPI_Start(request);
  } else if (rank == 1) {
    MPI_Irecv(data, 1, type, 0, 0, MPI_COMM_WORLD, request);
  } else {
    (scene->way == synchronous ? MPI_Issend : MPI_Isend)(data, 1, type, 1, 0, MPI_COMM_WORLD,
                                                         request);
  }
}

/* Rank 1 asks for each message once its receive is posted. Without a request it only asks. */
static void repeat(const struct Scene* scene, char* data, MPI_Datatype type, MPI_Request* request) {
  for (int time = 0; time < repetitions; ++time) {
    if (rank == 0) {
      MPI_Recv(NULL, 0, MPI_BYTE, 1, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    if (request != NULL) {
      start(scene, data, type, request);
    }
    if (rank == 1) {
      MPI_Send(NULL, 0, MPI_BYTE, 0, 1, MPI_COMM_WORLD);
    }
    if (request != NULL) {
      MPI_Wait(request, MPI_STATUS_IGNORE); /* NOLINT(clang-analyzer-optin.mpi.MPI-Checker) */
    }
  }
}

static void measure(const struct Scene* scene, long long* sums) {
  static const char constant_data[1 << 17] = {1, 2, 3};
  const int stride = scene->way == strided ? 2 * run_size : run_size;
  const int extent = scene->size / run_size * stride;
  char* const own = calloc(1, extent);
  char* const data = scene->way == constant && rank == 0 ? (char*)constant_data : own;
  for (int index = 0; rank == 0 && index < extent; ++index) {
    own[index] = (char)(index % 127);
  }
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_vector(scene->size / run_size, run_size, stride, MPI_BYTE, &type);
  MPI_Type_commit(&type);
  MPI_Request request = MPI_REQUEST_NULL;
  if (scene->way == persistent && rank == 0) {
    MPI_Send_init(data, 1, type, 1, 0, MPI_COMM_WORLD, &request);
  } else if (scene->way == persistent) {
    MPI_Recv_init(data, 1, type, 0, 0, MPI_COMM_WORLD, &request);
  }

  add_counts(sums, -1);
  repeat(scene, data, type, &request);
  add_counts(sums, 2);
  repeat(scene, data, type, NULL);
  add_counts(sums, -1);

  for (int index = 0; rank == 1 && index < extent; ++index) {
    const int sent = scene->way == constant ? constant_data[index] : index % 127;
    EXPECT(data[index] == (index % stride < run_size ? sent : 0));
  }
  if (scene->way == persistent) {
    MPI_Request_free(&request);
  }
  MPI_Type_free(&type);
  free(own);
}

int main(int argc, char** argv) {
  static const struct Scene scenes[] = {{"first", 4096, standard},
                                        {"16", 16, standard},
                                        {"1k", 1024, standard},
                                        {"8k", 8192, standard},
                                        {"16k", 16384, standard},
                                        {"synchronous_4k", 4096, synchronous},
                                        {"long", 1 << 17, standard},
                                        {"synchronous_16k", 16384, synchronous},
                                        {"persistent", 1 << 17, persistent},
                                        {"strided_16k", 16384, strided},
                                        {"strided_long", 1 << 17, strided},
                                        {"constant", 1 << 17, constant}};
  MPI_Init(&argc, &argv);
  rank = rank_in(MPI_COMM_WORLD);
  adapter_counter = argv[1];
  for (size_t each = 0; each < sizeof scenes / sizeof *scenes; ++each) {
    long long sums[kinds] = {0};
    measure(&scenes[each], sums);
    MPI_Allreduce(MPI_IN_PLACE, sums, kinds, MPI_LONG_LONG, MPI_SUM, MPI_COMM_WORLD);
    /* The first scene only lets UCX finish connecting. */
    if (rank == 0 && each > 0) {
      printf(
          "%s copies %.1f frames %lld socket_bytes %lld adapter_messages %lld registrations %lld\n",
          scenes[each].name, (double)sums[copied] / repetitions / scenes[each].size,
          sums[frames] / repetitions, sums[socket_bytes] / repetitions,
          (sums[adapter_messages] + repetitions / 2) / repetitions, sums[registrations]);
    }
  }
  return MPI_Finalize();
}
