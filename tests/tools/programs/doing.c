/* doing SCENE [FILE]: no scene ends. In "a_dozen_things", "slow_calls" and "threads", each rank or
 * thread does something else until the job's time limit. The others are deadlocks. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "expect.h"

enum { many = 3000, long_message = 1 << 20 };

static char data[long_message];
static int rank;
static MPI_Win window;
static MPI_File file;

/* Being looked at must not cut a sleep short. */
static void compute(void) {
  sleep(1000);
  puts("the sleep was cut short");
  fflush(stdout);
}

static MPI_Request never(int tag) {
  MPI_Request request;
  MPI_Irecv(data, 8, MPI_BYTE, 0, tag, MPI_COMM_WORLD, &request);
  return request;
}

static MPI_Group group_of(int member) {
  MPI_Group all;
  MPI_Group one;
  MPI_Comm_group(MPI_COMM_WORLD, &all);
  MPI_Group_incl(all, 1, &member, &one);
  return one;
}

static void make_window(void) {
  static char memory[64];
  void* base = NULL;
  if (getenv("TEST_PRIVATE_WINDOW") != NULL) {
    MPI_Win_create(memory, sizeof memory, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
  } else {
    MPI_Win_allocate(sizeof memory, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &window);
  }
  MPI_Win_set_name(window, "ha\033[2Jlo");
}

static void compute_with_requests(void) {
  MPI_Request request;
  MPI_Irecv(data, 16, MPI_BYTE, MPI_ANY_SOURCE, 1, MPI_COMM_WORLD, &request);
  MPI_Recv_init(data + 16, 4, MPI_BYTE, 1, 2, MPI_COMM_WORLD, &request);
  MPI_Start(&request);
  MPI_Issend(data + 32, 12, MPI_BYTE, 1, 3, MPI_COMM_WORLD, &request);
  MPI_Request_free(&request);
  MPI_Psend_init(data + 64, 2, 4, MPI_BYTE, 1, 4, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
  MPI_Start(&request);
  MPI_Ibarrier(MPI_COMM_WORLD, &request);
  MPI_Grequest_start(NULL, NULL, NULL, NULL, &request);
  MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
  compute();
}

static int linger(MPI_Comm comm, int key, void* value, void* state) {
  (void)comm, (void)key, (void)value, (void)state;
  compute();
  return MPI_SUCCESS;
}

static void run_callback(void) {
  int key = 0;
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, linger, &key, NULL);
  MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
  MPI_Comm_delete_attr(MPI_COMM_SELF, key);
}

static void wait_for_many(void) {
  static MPI_Request requests[many];
  for (int tag = 0; tag < many; ++tag) {
    requests[tag] = never(100 + tag);
  }
  MPI_Waitall(many, requests, MPI_STATUSES_IGNORE);
}

static void keep_polling(int way) {
  MPI_Request requests[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
  if (way == 4) {
    MPI_Win_post(group_of(0), 0, window);
  } else if (way == 5) {
    MPI_Precv_init(data, 2, 4, MPI_BYTE, 0, 9, MPI_COMM_WORLD, MPI_INFO_NULL, requests);
    MPI_Start(requests);
  } else if (way != 3) {
    requests[0] = never(way);
    requests[1] = never(50);
  }
  const double start = MPI_Wtime();
  for (int flag = 0; !flag; usleep(way == 2 ? 100000 : 2000)) {
    if (way == 1) {
      MPI_Test(requests, &flag, MPI_STATUS_IGNORE);
    } else if (way == 2) {
      MPI_Testall(2, requests, &flag, MPI_STATUSES_IGNORE);
    } else if (way == 3) {
      MPI_Iprobe(MPI_ANY_SOURCE, 3, MPI_COMM_WORLD, &flag, MPI_STATUS_IGNORE);
    } else if (way == 4) {
      MPI_Win_test(window, &flag);
    } else if (way == 5) {
      MPI_Parrived(requests[0], 1, &flag);
    } else {
      MPI_Request_get_status(requests[0], &flag, MPI_STATUS_IGNORE);
    }
    if (way == 6 && MPI_Wtime() - start > 0.5) {
      raise(SIGSTOP);
    }
  }
}

static void do_one_of_a_dozen_things(void) {
  if (rank == 0) {
    compute_with_requests();
  } else if (rank <= 6) {
    keep_polling(rank);
  } else if (rank == 7) {
    wait_for_many();
  } else if (rank == 8) {
    run_callback();
  } else if (rank == 9) {
    MPI_Recv(data, 4, MPI_BYTE, 10, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  } else if (rank == 10) {
    for (;; usleep(5000)) {
      MPI_Send(data, 4, MPI_BYTE, 9, 1, MPI_COMM_WORLD);
    }
  } else {
    usleep(100000);
    MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, window);
  }
}

static void hang(int number) {
  (void)number;
  pause();
}

static void make_slow_calls(const char* path) {
  MPI_Request request;
  MPI_File_set_atomicity(file, 1);
  if (rank == 0) {
    const struct flock all = {.l_type = F_WRLCK};
    EXPECT(fcntl(open(path, O_RDWR), F_OFD_SETLK, &all) == 0);
  }
  MPI_Win_lock_all(MPI_MODE_NOCHECK, window);
  MPI_Get(data, 1, MPI_INT, 0, 0, 1, MPI_INT, window);
  MPI_Win_flush(0, window);
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 0) {
    /* The call keeps the gate for as long as its fault takes. */
    int position = 0;
    signal(SIGSEGV, hang);
    MPI_Pack(mmap(NULL, 8, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 8, MPI_BYTE, data, 8,
             &position, MPI_COMM_WORLD);
  } else if (rank == 1) {
    MPI_File_write_at(file, 0, data, 8, MPI_BYTE, MPI_STATUS_IGNORE);
  } else if (rank == 2) {
    MPI_File_iwrite_at(file, 0, data, long_message, MPI_BYTE, &request);
    compute();
  } else {
    usleep(200000);
    MPI_Rget(data, 2, MPI_INT, 0, 0, 2, MPI_INT, window, &request);
    MPI_Win_flush(0, window);
  }
}

static void* be_a_thread(void* role) {
  if (strcmp(role, "polls") == 0) {
    keep_polling(3);
  } else {
    run_callback();
  }
  return NULL;
}

static void do_three_things_at_once(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, be_a_thread, "polls");
  pthread_create(&thread, NULL, be_a_thread, "lingers");
  MPI_Recv(data, 4, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

/* Rank 1 holds a lock that all want, and waits for rank 2. */
static void lock_in_a_cycle(void) {
  if (rank == 1) {
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
  }
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 1) {
    MPI_Recv(data, 4, MPI_BYTE, 2, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  } else if (rank == 3) {
    MPI_Win_lock_all(0, window);
  } else {
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
  }
}

static void disagree_on_objects(void) {
  if (rank == 0) {
    MPI_Win_post(group_of(1), 0, window);
    MPI_Win_wait(window);
  } else if (rank == 1) {
    MPI_File_close(&file);
  } else if (rank == 2) {
    MPI_Request requests[3] = {never(1), never(2)};
    int index = 0;
    MPI_Issend(data + 8, 4, MPI_BYTE, 3, 6, MPI_COMM_WORLD, &requests[2]);
    MPI_Waitany(2, requests, &index, MPI_STATUS_IGNORE);
  } else {
    MPI_Win_fence(0, window);
  }
}

int main(int count, char** words) {
  const int threads = strcmp(words[1], "threads") == 0;
  int level = 0;
  MPI_Init_thread(&count, &words, threads ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &level);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (threads) {
    do_three_things_at_once();
  }
  make_window();
  if (strcmp(words[1], "a_dozen_things") == 0) {
    do_one_of_a_dozen_things();
  } else if (strcmp(words[1], "locks") == 0) {
    lock_in_a_cycle();
  } else {
    MPI_File_open(MPI_COMM_WORLD, words[2], MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    strcmp(words[1], "objects") == 0 ? disagree_on_objects() : make_slow_calls(words[2]);
  }
  return 3;
}
