/* Counts UCX's writes to its sockets, in scenes where ranks stay out of MPI until a file appears.
 * Usage: socket_writes SCENE BYTES. Every message is checked. */
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

static int rank;
static int ranks;
static int bytes;
static unsigned char* data;
static size_t data_size;
/* Only the main thread's writes count: PMIx has a thread of its own. */
static _Thread_local long writes;
static _Thread_local long writes_from_data;

ssize_t send(int socket, const void* buffer, size_t size, int flags) {
  ++writes;
  return syscall(SYS_sendto, socket, buffer, size, flags, NULL, 0);
}

ssize_t sendmsg(int socket, const struct msghdr* message, int flags) {
  ++writes;
  for (size_t piece = 0; piece < message->msg_iovlen; ++piece) {
    writes_from_data += (uintptr_t)message->msg_iov[piece].iov_base - (uintptr_t)data < data_size;
  }
  return syscall(SYS_sendmsg, socket, message, flags);
}

/* Leaves a number for `await_note`. */
static void leave_note(const char* topic, int about, int number) {
  char name[32];
  char text[16];
  snprintf(name, sizeof name, "%s.%d", topic, about);
  snprintf(text, sizeof text, "%d", number);
  if (symlink(text, name) != 0) {
    abort();
  }
}

static int await_note(const char* topic, int about) {
  char name[32];
  char text[16] = "";
  snprintf(name, sizeof name, "%s.%d", topic, about);
  while (readlink(name, text, sizeof text - 1) < 0) {
    usleep(1000);
  }
  return (int)strtol(text, NULL, 10);
}

/* Message N starts at byte N of the pattern, so that each differs from its neighbours. */
static unsigned char* message(int number) {
  return data + number % 251;
}

static void check(const unsigned char* got, int number) {
  for (int index = 0; index < bytes; ++index) {
    if (got[index] != (number + index) % 251) {
      fprintf(stderr, "message %d is wrong at byte %d\n", number, index);
      MPI_Abort(MPI_COMM_WORLD, 1);
    }
  }
}

static void receive(int first, int end) {
  unsigned char* got = malloc(bytes + 1);
  for (int number = first; number < end; ++number) {
    MPI_Recv(got, bytes, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    check(got, number);
  }
  free(got);
}

/* Rank 1 comes late. Each rank prints the writes that it then takes to clear the queue. */
static void queue(int synchronous) {
  enum { count = 20000 };
  static MPI_Request requests[count];
  unsigned char* got = malloc((size_t)count * bytes);
  for (int number = 0; number < count; ++number) {
    if (rank == 0) {
      (synchronous ? MPI_Issend : MPI_Isend)(message(number), bytes, MPI_BYTE, 1, 0, MPI_COMM_WORLD,
                                             &requests[number]);
    } else {
      MPI_Irecv(got + (size_t)number * bytes, bytes, MPI_BYTE, 0, 0, MPI_COMM_WORLD,
                &requests[number]);
    }
  }
  if (rank == 0) {
    leave_note("queued", 0, 0);
    /* Rank 1 empties the socket meanwhile, so that the first progress finds room. */
    usleep(100000);
  }
  await_note("queued", 0);
  writes = 0;
  MPI_Waitall(count, requests, MPI_STATUSES_IGNORE);
  printf("%ld\n", writes);
  for (int number = 0; rank == 1 && number < count; ++number) {
    check(got + (size_t)number * bytes, number);
  }
  free(got);
}

/* Rank 0 fills the socket to each rank in turn, and leaves MPI until all have what is complete. */
static void leave(void) {
  if (rank != 0) {
    const int complete = await_note("complete", rank);
    await_note("left", 0);
    receive(0, complete);
    leave_note("received", rank, 0);
    receive(complete, complete + 1);
    return;
  }
  MPI_Request* stuck = malloc(ranks * sizeof(MPI_Request));
  for (int peer = 1; peer < ranks; ++peer) {
    int sent = 0;
    for (int done = 1; done; ++sent) {
      MPI_Isend(message(sent), bytes, MPI_BYTE, peer, 0, MPI_COMM_WORLD, &stuck[peer]);
      MPI_Test(&stuck[peer], &done, MPI_STATUS_IGNORE);
    }
    leave_note("complete", peer, sent - 1);
  }
  leave_note("left", 0, 0);
  for (int peer = 1; peer < ranks; ++peer) {
    await_note("received", peer);
  }
  MPI_Waitall(ranks - 1, stuck + 1, MPI_STATUSES_IGNORE);
  free(stuck);
}

/* Rank 0 starts many sends, prints the writes that took, and leaves MPI until all have arrived. */
static void burst(void) {
  enum { count = 500 };
  static MPI_Request requests[count];
  if (rank != 0) {
    receive(0, count);
    leave_note("received", rank, 0);
    return;
  }
  writes = 0;
  for (int number = 0; number < count; ++number) {
    MPI_Isend(message(number), bytes, MPI_BYTE, 1, 0, MPI_COMM_WORLD, &requests[number]);
  }
  printf("%ld\n", writes);
  await_note("received", 1);
  MPI_Waitall(count, requests, MPI_STATUSES_IGNORE);
}

static void one_message(void) {
  writes = 0;
  if (rank == 0) {
    MPI_Send(message(0), bytes, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
    printf("sent %s\n", writes_from_data > 0 ? "in place" : "from a copy");
  } else {
    receive(0, 1);
    printf("answered %ld\n", writes);
    leave_note("received", rank, 0);
  }
  /* Otherwise rank 1 might also count its answer to rank 0's MPI_Finalize. */
  await_note("received", 1);
}

/* Rank 0 connects to every rank, and both ends finish UCX's own introductions. */
static void get_acquainted(void) {
  for (int turn = 0; turn < 3; ++turn) {
    for (int peer = 0; peer < ranks; ++peer) {
      if ((rank == 0) != (peer == 0)) {
        MPI_Sendrecv(NULL, 0, MPI_BYTE, peer, 1, NULL, 0, MPI_BYTE, peer, 1, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
      }
    }
  }
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  bytes = (int)strtol(argv[2], NULL, 10);
  data_size = (size_t)bytes + 251;
  data = malloc(data_size);
  for (size_t index = 0; index < data_size; ++index) {
    data[index] = index % 251;
  }
  get_acquainted();
  if (strcmp(argv[1], "leave") == 0) {
    leave();
  } else if (strcmp(argv[1], "burst") == 0) {
    burst();
  } else if (strcmp(argv[1], "one") == 0) {
    one_message();
  } else {
    queue(strcmp(argv[1], "synchronous") == 0);
  }
  free(data);
  return MPI_Finalize();
}
