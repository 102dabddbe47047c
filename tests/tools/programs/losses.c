/* losses SCENE [BTL_FILE]: ranks lose each other, and carry on. The file is the loaded btl of
 * losses/cutting_btl.c. Rank 0 loses nobody, and prints the scene's name once all have played it.
 */
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../losses/cutter.h"
#include "expect.h"

#define WORLD MPI_COMM_WORLD

/* The near rank cuts its connection with the far one. */
enum { near = 1, far = 2, long_size = 100000, word_tag = 99 };

static Cutter* cutter;
static const char* cause = "the cable was cut";
static int rank;
static char out[most_ranks][long_size];
static char in[most_ranks][long_size];

static void succeed(int code) {
  EXPECT(code == MPI_SUCCESS);
}

static void expect_loss_of(int peer, int code) {
  int error_class = MPI_SUCCESS;
  int length = 0;
  char text[MPI_MAX_ERROR_STRING];
  char words[64];
  MPI_Error_class(code, &error_class);
  MPI_Error_string(code, text, &length);
  snprintf(words, sizeof words, "lost the connection to rank %d: ", peer);
  EXPECT(error_class == MPI_ERR_PROC_ABORTED && strstr(text, words) && strstr(text, cause));
}

static void expect_loss(int code) {
  expect_loss_of(far, code);
}

static int finish(MPI_Request* request) {
  return MPI_Wait(request, MPI_STATUS_IGNORE);
}

static void tell(int other) {
  succeed(MPI_Send(NULL, 0, MPI_BYTE, other, word_tag, WORLD));
}

static void hear(int other) {
  succeed(MPI_Recv(NULL, 0, MPI_BYTE, other, word_tag, WORLD, MPI_STATUS_IGNORE));
}

static void take_turn(void) {
  int found = 0;
  succeed(MPI_Iprobe(0, word_tag, WORLD, &found, MPI_STATUS_IGNORE));
}

static void expect_pending(MPI_Request* request) {
  int done = 0;
  succeed(MPI_Test(request, &done, MPI_STATUS_IGNORE));
  EXPECT(!done);
}

static void replay(void) {
  for (cutter->replay = 1; cutter->replay;) {
    take_turn();
  }
}

static int is_filled(const char* bytes, char value) {
  return bytes[0] == value && memcmp(bytes, bytes + 1, long_size - 1) == 0;
}

static void pending(void) {
  if (rank == 0) {
    hear(near);
    tell(near);
  } else if (rank == near) {
    enum { count = 8 };
    MPI_Request requests[count];
    MPI_Request survivor;
    MPI_Irecv(NULL, 0, MPI_BYTE, 0, word_tag, WORLD, &survivor);
    MPI_Irecv(in[0], long_size, MPI_BYTE, far, 1, WORLD, &requests[0]);
    MPI_Irecv(in[1], 1, MPI_BYTE, MPI_ANY_SOURCE, 2, WORLD, &requests[1]);
    MPI_Issend(out[0], 1, MPI_BYTE, far, 3, WORLD, &requests[2]);
    MPI_Isend(out[0], long_size, MPI_BYTE, far, 4, WORLD, &requests[3]);
    MPI_Isendrecv(out[0], 1, MPI_BYTE, far, 5, in[2], 1, MPI_BYTE, far, 5, WORLD, &requests[4]);
    MPI_Precv_init(in[3], 2, 1, MPI_BYTE, far, 6, WORLD, MPI_INFO_NULL, &requests[5]);
    MPI_Psend_init(out[0], 2, long_size / 2, MPI_BYTE, far, 7, WORLD, MPI_INFO_NULL, &requests[6]);
    MPI_Startall(2, &requests[5]);
    MPI_Pready(0, requests[6]);
    cutter->no_room[far] = 1;
    MPI_Isend(out[0], 1, MPI_BYTE, far, 8, WORLD, &requests[7]);
    for (int index = 0; index < count; ++index) {
      expect_pending(&requests[index]);
    }
    cutter->cut_now[far] = 1;
    expect_loss(MPI_Probe(far, 9, WORLD, MPI_STATUS_IGNORE));
    succeed(MPI_Pready(1, requests[6]));
    int arrived = 0;
    take_turn();
    expect_loss(MPI_Parrived(requests[5], 0, &arrived));
    MPI_Status statuses[count];
    int error_class = MPI_SUCCESS;
    MPI_Error_class(MPI_Waitall(count, requests, statuses), &error_class);
    EXPECT(error_class == MPI_ERR_IN_STATUS);
    for (int index = 0; index < count; ++index) {
      expect_loss(statuses[index].MPI_ERROR);
    }
    tell(0);
    succeed(finish(&survivor));
  }
}

static void later(void) {
  if (rank == 0) {
    hear(near);
    tell(far);
  } else if (rank == far) {
    MPI_Request never;
    MPI_Send("early", 6, MPI_CHAR, near, 1, WORLD);
    MPI_Isend(out[0], long_size, MPI_BYTE, near, 2, WORLD, &never);
    hear(0);
    MPI_Send("late", 5, MPI_CHAR, near, 1, WORLD);
  } else {
    MPI_Message message;
    MPI_Request request;
    int found = 0;
    succeed(MPI_Mprobe(far, 2, WORLD, &message, MPI_STATUS_IGNORE));
    cutter->cut_at_frame[far] = 1;
    expect_loss(MPI_Send(out[0], 1, MPI_BYTE, far, 0, WORLD));
    for (tell(0); cutter->late_frames == 0;) {
      take_turn();
    }
    succeed(MPI_Recv(in[1], 6, MPI_CHAR, far, 1, WORLD, MPI_STATUS_IGNORE));
    EXPECT(strcmp(in[1], "early") == 0);
    expect_loss(MPI_Recv(in[0], 6, MPI_CHAR, far, 1, WORLD, MPI_STATUS_IGNORE));
    expect_loss(MPI_Recv(in[0], 6, MPI_CHAR, MPI_ANY_SOURCE, 1, WORLD, MPI_STATUS_IGNORE));
    expect_loss(MPI_Mrecv(in[0], long_size, MPI_BYTE, &message, MPI_STATUS_IGNORE));
    expect_loss(MPI_Iprobe(far, 1, WORLD, &found, MPI_STATUS_IGNORE));
    expect_loss(MPI_Send(out[0], 1, MPI_BYTE, far, 0, WORLD));
    expect_loss(MPI_Ssend(out[0], long_size, MPI_BYTE, far, 0, WORLD));
    expect_loss(MPI_Sendrecv(out[0], 1, MPI_BYTE, far, 0, NULL, 0, MPI_BYTE, MPI_PROC_NULL, 0,
                             WORLD, MPI_STATUS_IGNORE));
    MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);
    expect_loss(MPI_Bsend(out[0], 1, MPI_BYTE, far, 0, WORLD));
    expect_loss(MPI_Ibsend(out[0], 1, MPI_BYTE, far, 0, WORLD, &request));
    MPI_Bsend_init(out[0], 1, MPI_BYTE, far, 0, WORLD, &request);
    expect_loss(MPI_Start(&request));
    MPI_Send_init(out[0], 1, MPI_BYTE, far, 0, WORLD, &request);
    for (int round = 0; round < 2; ++round) {
      succeed(MPI_Start(&request));
      expect_loss(finish(&request));
    }
    succeed(MPI_Precv_init(in[0], 2, 1, MPI_BYTE, far, 0, WORLD, MPI_INFO_NULL, &request));
    succeed(MPI_Start(&request));
    expect_loss(finish(&request));
    EXPECT(is_filled(in[0], 0));
  }
}

/* One of four forms of exchange. A receive from rank 0 would never end, nor would a long send. */
static int exchange_in_form(int form, int dest, int source) {
  MPI_Request request;
  if (form == 0) {
    return MPI_Sendrecv(out[0], long_size, MPI_BYTE, dest, 1, in[0], 1, MPI_BYTE, source, 1, WORLD,
                        MPI_STATUS_IGNORE);
  }
  if (form == 1) {
    return MPI_Sendrecv_replace(out[0], long_size, MPI_BYTE, dest, 1, source, 1, WORLD,
                                MPI_STATUS_IGNORE);
  }
  succeed(form == 2 ? MPI_Isendrecv(out[0], long_size, MPI_BYTE, dest, 1, in[0], 1, MPI_BYTE,
                                    source, 1, WORLD, &request)
                    : MPI_Isendrecv_replace(out[0], long_size, MPI_BYTE, dest, 1, source, 1, WORLD,
                                            &request));
  return finish(&request);
}

/* The loss comes while two exchanges are pending, and before the rest. */
static void halves(void) {
  int found = 0;
  if (rank == 0) {
    hear(near);
    succeed(MPI_Iprobe(near, 1, WORLD, &found, MPI_STATUS_IGNORE));
    EXPECT(!found);
    succeed(MPI_Send("kept", 5, MPI_CHAR, near, 1, WORLD));
  } else if (rank == near) {
    MPI_Request requests[2];
    MPI_Isendrecv(out[0], long_size, MPI_BYTE, far, 1, in[1], 1, MPI_BYTE, 0, 1, WORLD,
                  &requests[0]);
    MPI_Isendrecv(out[0], long_size, MPI_BYTE, 0, 1, in[2], 1, MPI_BYTE, far, 1, WORLD,
                  &requests[1]);
    expect_pending(&requests[0]);
    expect_pending(&requests[1]);
    cutter->cut_now[far] = 1;
    expect_loss(exchange_in_form(0, 0, far));
    expect_loss(finish(&requests[0]));
    expect_loss(finish(&requests[1]));
    for (int form = 0; form < 4; ++form) {
      expect_loss(exchange_in_form(form, far, 0));
      expect_loss(exchange_in_form(form, 0, far));
      expect_loss(exchange_in_form(form, far, far));
    }
    tell(0);
    succeed(MPI_Recv(in[0], 5, MPI_CHAR, 0, 1, WORLD, MPI_STATUS_IGNORE));
    EXPECT(strcmp(in[0], "kept") == 0);
  }
}

static void send_held(int released_with_cut) {
  if (rank == near) {
    MPI_Request request;
    cutter->hold[far] = 1;
    MPI_Isend(out[0], 1, MPI_BYTE, far, 0, WORLD, &request);
    expect_pending(&request);
    cutter->release = released_with_cut;
    cutter->cut_now[far] = 1;
    expect_loss(finish(&request));
    cutter->release = 1;
    take_turn();
  }
}

static void held(void) {
  send_held(0);
}

static void released(void) {
  send_held(1);
}

/* The receive lasts for as long as the btl has its buffer. */
static void fetched(void) {
  MPI_Request request;
  cutter->offer = cutter->tell_peers = 1;
  if (rank == far) {
    expect_loss_of(near, MPI_Send(out[0], long_size, MPI_BYTE, near, 0, WORLD));
    EXPECT(cutter->open_offers == 0);
  } else if (rank == near) {
    MPI_Irecv(in[0], long_size, MPI_BYTE, far, 0, WORLD, &request);
    while (cutter->pending_fetches == 0) {
      take_turn();
    }
    cutter->cut_now[far] = 1;
    take_turn();
    expect_pending(&request);
    cutter->release = 1;
    expect_loss(finish(&request));
  }
}

/* Returns whether both halves succeeded. Each either has all of its data, or fails. */
static int exchange(int peer, int round) {
  const int size = round % 3 == 1 ? 10 : long_size;
  MPI_Request requests[2];
  memset(out[peer], round, long_size);
  memset(in[peer], round, long_size);
  memset(in[peer], -1, size);
  MPI_Irecv(in[peer], size, MPI_BYTE, peer, 0, WORLD, &requests[0]);
  MPI_Issend(out[peer], size, MPI_BYTE, peer, 0, WORLD, &requests[1]);
  const int received = finish(&requests[0]);
  const int sent = finish(&requests[1]);
  received == MPI_SUCCESS ? EXPECT(is_filled(in[peer], (char)round))
                          : expect_loss_of(peer, received);
  sent == MPI_SUCCESS ? (void)0 : expect_loss_of(peer, sent);
  return received == MPI_SUCCESS && sent == MPI_SUCCESS;
}

/* Frames of earlier rounds come again, while newer requests have the slots of theirs. */
static void stale(void) {
  for (int round = 0; rank != 0 && round < 12; ++round) {
    MPI_Request request;
    memset(in[0], -1, long_size);
    memset(out[0], round, long_size);
    if (rank == far) {
      MPI_Isend(out[0], long_size, MPI_BYTE, near, 0, WORLD, &request);
    } else {
      succeed(MPI_Probe(far, 0, WORLD, MPI_STATUS_IGNORE));
      MPI_Irecv(in[0], long_size, MPI_BYTE, far, 0, WORLD, &request);
    }
    replay();
    succeed(finish(&request));
    EXPECT(rank == far || is_filled(in[0], (char)round));
  }
  EXPECT(rank == 0 || cutter->replayed_frames > 0);
}

static void* exchange_until_lost(void* argument) {
  const int peer = (int)(intptr_t)argument;
  /* The lower rank cuts, once it has an endpoint on which to say so. */
  exchange(peer, 0);
  cutter->cut_at_frame[peer] = rank < peer ? 1 + (rank * size_of(WORLD) + peer) % 37 : 0;
  for (int round = 1; exchange(peer, round);) {
    ++round;
  }
  memset(in[peer], 77, long_size);
  return NULL;
}

/* Each pair is cut at a moment of its own, while other threads are busy with the other pairs. */
static void moments(void) {
  pthread_t threads[most_ranks];
  cutter->tell_peers = 1;
  for (intptr_t peer = 1; rank != 0 && peer < size_of(WORLD); ++peer) {
    EXPECT(peer == rank ||
           pthread_create(&threads[peer], NULL, exchange_until_lost, (void*)peer) == 0);
  }
  for (int peer = 1; rank != 0 && peer < size_of(WORLD); ++peer) {
    EXPECT(peer == rank || pthread_join(threads[peer], NULL) == 0);
  }
  replay();
  for (int peer = 1; rank != 0 && peer < size_of(WORLD); ++peer) {
    EXPECT(peer == rank || is_filled(in[peer], 77));
  }
}

/* For any btl that notices a death, in a job whose launcher does not. */
static void death(void) {
  MPI_Request requests[2];
  int pid = getpid();
  cause = "";
  if (rank == far) {
    MPI_Isend(out[0], long_size, MPI_BYTE, near, 0, WORLD, &requests[0]);
    MPI_Send(&pid, 1, MPI_INT, near, 3, WORLD);
    pause();
  } else if (rank == near) {
    succeed(MPI_Recv(&pid, 1, MPI_INT, far, 3, WORLD, MPI_STATUS_IGNORE));
    MPI_Isend(out[0], long_size, MPI_BYTE, far, 1, WORLD, &requests[0]);
    MPI_Irecv(in[0], long_size, MPI_BYTE, far, 0, WORLD, &requests[1]);
    kill(pid, SIGKILL);
    int code = MPI_SUCCESS;
    while ((code = MPI_Send(out[0], 1, MPI_BYTE, far, 2, WORLD)) == MPI_SUCCESS) {
      take_turn();
    }
    expect_loss(code);
    expect_loss(finish(&requests[0]));
    expect_loss(finish(&requests[1]));
  }
}

/* The remaining scenes end the job. In each, the far rank knows nothing of the cut. */

static void cut_and_wait_in_circle(void) {
  cutter->cut_now[far] = rank == near;
  hear((rank + 2) % 3);
}

static void fatal(void) {
  MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_ARE_FATAL);
  cut_and_wait_in_circle();
}

static void fatal_copy(void) {
  MPI_Comm copy;
  MPI_Comm_dup(WORLD, &copy);
  MPI_Comm_set_errhandler(copy, MPI_ERRORS_ARE_FATAL);
  cutter->cut_now[far] = rank == near;
  MPI_Recv(NULL, 0, MPI_BYTE, far, 0, copy, MPI_STATUS_IGNORE);
}

static void collective(void) {
  cutter->cut_at_frame[far] = rank == near;
  MPI_Alltoall(out, long_size, MPI_BYTE, in, long_size, MPI_BYTE, WORLD);
}

static void window(void) {
  MPI_Win made;
  MPI_Win_create(in, long_size, 1, MPI_INFO_NULL, WORLD, &made);
  MPI_Win_set_errhandler(made, MPI_ERRORS_RETURN);
  cut_and_wait_in_circle();
}

static void file(void) {
  MPI_File opened;
  succeed(MPI_File_open(WORLD, "/dev/null", MPI_MODE_RDONLY, MPI_INFO_NULL, &opened));
  cut_and_wait_in_circle();
}

static void freed(void) {
  if (rank == near) {
    MPI_Request request;
    MPI_Issend(NULL, 0, MPI_BYTE, far, 0, WORLD, &request);
    MPI_Request_free(&request);
  }
  cut_and_wait_in_circle();
}

#define SCENE(name) \
  { #name, name }

static const struct {
  const char* name;
  void (*play)(void);
} scenes[] = {
    SCENE(pending), SCENE(later),      SCENE(held),       SCENE(released),
    SCENE(fetched), SCENE(stale),      SCENE(moments),    SCENE(death),
    SCENE(fatal),   SCENE(fatal_copy), SCENE(collective), SCENE(window),
    SCENE(freed),   SCENE(halves),     SCENE(file),       {"circle", cut_and_wait_in_circle}};

int main(int count, char** words) {
  int provided = 0;
  MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
  MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
  rank = rank_in(WORLD);
  cutter = count > 2 ? dlsym(dlopen(words[2], RTLD_NOW | RTLD_NOLOAD), "cutter") : NULL;
  for (size_t index = 0; index < sizeof scenes / sizeof *scenes; ++index) {
    if (strcmp(words[1], scenes[index].name) == 0) {
      scenes[index].play();
    }
  }
  if (rank != 0) {
    tell(0);
    hear(0);
  } else {
    const int living = cutter != NULL ? size_of(WORLD) : far;
    for (int other = 1; other < living; ++other) {
      hear(other);
    }
    puts(words[1]);
    for (int other = 1; other < living; ++other) {
      tell(other);
    }
  }
  return MPI_Finalize();
}
