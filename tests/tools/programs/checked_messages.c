/* checked_messages SCENE [BYTES]: messages that are never received, programs that rely on buffering
 * or on collectives that end early, and correct ones that resemble them. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "expect.h"

static char** words;
static MPI_Comm all;
static int rank;
static int last;
static int next;
static int previous;
static int bytes = 4;
static char sent[1 << 20];
static char room[1 << 20];
static MPI_Request request;

static int is(const char* scene) {
  return strcmp(words[1], scene) == 0;
}

static void send_to(int target, MPI_Comm communicator) {
  MPI_Send(sent, bytes, MPI_CHAR, target, 3, communicator);
}

static void buffer_to(int target, MPI_Comm communicator) {
  MPI_Bsend(sent, bytes, MPI_CHAR, target, 3, communicator);
}

static void receive_from(int source) {
  MPI_Recv(room, bytes, MPI_CHAR, source, 3, all, MPI_STATUS_IGNORE);
}

static void poll_request(void) {
  for (int done = 0; !done;) {
    MPI_Test(&request, &done, MPI_STATUS_IGNORE);
  }
}

/* Rank 0 sends to the last rank. */
static void never_received(void) {
  MPI_Comm copy = MPI_COMM_NULL;
  MPI_Comm_dup(all, &copy);
  MPI_Comm_set_name(copy, "rows");
  MPI_Comm used = is("lost_on_freed") || is("lost_on_disconnected") ? copy : all;
  MPI_Message message = MPI_MESSAGE_NULL;
  if (rank == last && is("lost_after_probe")) {
    MPI_Mprobe(0, 3, all, &message, MPI_STATUS_IGNORE);
  } else if (rank == 0 && is("lost_late")) {
    usleep(300000);
    buffer_to(last, all);
  } else if (rank == 0 && (is("lost_buffered") || used == copy)) {
    buffer_to(last, used);
  } else if (rank == 0 && (is("lost_waited") || is("lost_freed") || is("lost_pending"))) {
    MPI_Isend(sent, bytes, MPI_CHAR, last, 3, all, &request);
    is("lost_waited")  ? MPI_Wait(&request, MPI_STATUS_IGNORE)
    : is("lost_freed") ? MPI_Request_free(&request)
                       : 0;
  } else if (rank == 0) {
    send_to(last, all);
  }
  is("lost_on_disconnected") ? MPI_Comm_disconnect(&copy) : MPI_Comm_free(&copy);
}

static void never_received_by_child(void) {
  MPI_Comm other = MPI_COMM_NULL;
  MPI_Comm_get_parent(&other);
  if (other == MPI_COMM_NULL) {
    MPI_Comm_spawn(words[0], words + 1, 1, MPI_INFO_NULL, 0, all, &other, MPI_ERRCODES_IGNORE);
    buffer_to(0, other);
  }
  MPI_Comm_disconnect(&other);
}

static void meet_unchecked_child(void) {
  MPI_Comm other = MPI_COMM_NULL;
  MPI_Comm_get_parent(&other);
  const int is_child = other != MPI_COMM_NULL;
  if (!is_child) {
    char* arguments[] = {"WEFT_MCA_mpi_check=0", words[0], words[1], NULL};
    MPI_Comm_spawn("env", arguments, 1, MPI_INFO_NULL, 0, all, &other, MPI_ERRCODES_IGNORE);
  }
  MPI_Sendrecv(sent, 4, MPI_CHAR, 0, 3, room, 4, MPI_CHAR, 0, 3, other, MPI_STATUS_IGNORE);
  /* Never received, which shows that the child is not checked. */
  is_child ? buffer_to(0, MPI_COMM_SELF) : (void)0;
  EXPECT(merge_and_use(other, is_child) == 2);
  MPI_Barrier(other);
  MPI_Comm_disconnect(&other);
}

static void* sleep_on(void* unused) {
  pause();
  return unused;
}

/* Every rank sends before it receives. */
static void rely_on_buffering(void) {
  pthread_t thread;
  if (is("unsafe_with_thread")) {
    pthread_create(&thread, NULL, sleep_on, NULL);
  }
  for (int round = 0; round < 200; ++round) {
    memset(sent, round, bytes);
    if (is("unsafe_persistent")) {
      MPI_Send_init(sent, bytes, MPI_CHAR, next, 3, all, &request);
      MPI_Start(&request);
      MPI_Wait(&request, MPI_STATUS_IGNORE);
      MPI_Request_free(&request);
    } else if (is("unsafe_waited") || is("unsafe_polled")) {
      MPI_Isend(sent, bytes, MPI_CHAR, next, 3, all, &request);
      is("unsafe_polled") ? poll_request() : (void)MPI_Waitany(1, &request, &(int){0}, NULL);
    } else if (is("unsafe_exchange")) {
      MPI_Isendrecv(sent, bytes, MPI_CHAR, next, 3, NULL, 0, MPI_CHAR, MPI_PROC_NULL, 3, all,
                    &request);
      MPI_Wait(&request, MPI_STATUS_IGNORE);
    } else {
      send_to(next, all);
    }
    memset(sent, -1, bytes);
    receive_from(previous);
    EXPECT(room[0] == (char)round && room[bytes - 1] == (char)round);
  }
}

/* The root sends after its broadcast, and the last rank receives before its own. */
static void rely_on_early_end(void) {
  for (int round = 0; round < 3; ++round) {
    int value = rank == 0 ? round : -1;
    if (rank == last) {
      receive_from(0);
    }
    if (is("early_blocking")) {
      MPI_Bcast(&value, 1, MPI_INT, 0, all);
    } else {
      MPI_Ibcast(&value, 1, MPI_INT, 0, all, &request);
      is("early_polled") ? poll_request() : (void)MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    if (rank == 0) {
      send_to(last, all);
    }
    EXPECT(value == round);
  }
}

static void be_correct(void) {
  buffer_to(next, all);
  receive_from(previous);
  MPI_Sendrecv(sent, bytes, MPI_CHAR, next, 3, room, bytes, MPI_CHAR, previous, 3, all, NULL);

  /* A request that is under way for long holds nothing up, and neither does a slow root. */
  MPI_Isend(sent, bytes, MPI_CHAR, next, 3, all, &request);
  usleep(rank == 0 ? 600000 : 0);
  MPI_Allreduce(MPI_IN_PLACE, room, 1, MPI_INT, MPI_MAX, all);
  MPI_Message message = MPI_MESSAGE_NULL;
  MPI_Mprobe(previous, 3, all, &message, MPI_STATUS_IGNORE);
  MPI_Mrecv(room, bytes, MPI_CHAR, &message, MPI_STATUS_IGNORE);
  MPI_Wait(&request, MPI_STATUS_IGNORE);

  MPI_Isend(sent, bytes, MPI_CHAR, next, 3, all, &request);
  MPI_Request_free(&request);
  MPI_Barrier(all);
  receive_from(previous);
}

/* The receiver is in MPI_Finalize by then. */
static void cancel_late(void) {
  for (int turn = 0; rank == 0 && turn < 3; ++turn) {
    (turn == 0 ? MPI_Issend : MPI_Isend)(sent, turn == 2 ? sizeof sent : 4, MPI_CHAR, last, 4, all,
                                         &request);
    for (const double end = MPI_Wtime() + 0.02; MPI_Wtime() < end;) {
      MPI_Iprobe(last, 5, all, &(int){0}, MPI_STATUS_IGNORE);
    }
    MPI_Cancel(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
}

static MPI_Session open_session(void) {
  MPI_Session session = MPI_SESSION_NULL;
  MPI_Group group = MPI_GROUP_NULL;
  MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
  MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
  MPI_Comm_create_from_group(group, "all", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &all);
  MPI_Group_free(&group);
  return session;
}

int main(int count, char** arguments) {
  words = arguments;
  bytes = count > 2 ? atoi(words[2]) : bytes;
  MPI_Session session = MPI_SESSION_NULL;
  if (getenv("IN_SESSION") != NULL) {
    session = open_session();
  } else {
    int level = is("unsafe_with_thread") ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE;
    MPI_Init_thread(NULL, NULL, level, &level);
    all = MPI_COMM_WORLD;
  }
  MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);
  rank = rank_in(all);
  last = size_of(all) - 1;
  next = (rank + 1) % size_of(all);
  previous = (rank + last) % size_of(all);
  if (is("lost_in_child")) {
    never_received_by_child();
  } else if (is("unchecked_child")) {
    meet_unchecked_child();
  } else if (strncmp(words[1], "lost", 4) == 0) {
    never_received();
  } else if (strncmp(words[1], "unsafe", 6) == 0) {
    rely_on_buffering();
  } else if (strncmp(words[1], "early", 5) == 0) {
    rely_on_early_end();
  } else {
    EXPECT(is("correct"));
    be_correct();
    session == MPI_SESSION_NULL ? cancel_late() : (void)0;
  }
  if (session == MPI_SESSION_NULL) {
    return MPI_Finalize();
  }
  /* A rank that is ahead sends on a communicator that the others have yet to make. */
  for (int again = 0; is("correct") && again < 20; ++again) {
    MPI_Comm_free(&all);
    MPI_Session_finalize(&session);
    session = open_session();
    MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);
    buffer_to(next, all);
    receive_from(previous);
  }
  MPI_Comm_free(&all);
  return MPI_Session_finalize(&session);
}
