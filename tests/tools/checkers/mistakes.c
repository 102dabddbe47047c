/* mistakes NAME COUNT, on two ranks: rank 1 makes one mistake with a buffer of COUNT ints. The line
 * that a checker must show ends with a comment that has the name. */
#include <stdlib.h>
#include <string.h>

#include "../programs/expect.h"

#define WORLD MPI_COMM_WORLD
#define IGNORE MPI_STATUS_IGNORE

static const char* name;
static int count;
static int wrong; /* Whether this is the rank that errs. */
static int* sound;
static int* lacking; /* On the rank that errs it is one int short, and so is `spaced`. */
static int* spaced;
static MPI_Datatype gapped;
static MPI_Request request;

static int is(const char* mistake) {
  return strcmp(name, mistake) == 0;
}

static int* zeros(int ints) {
  return calloc(ints, sizeof(int));
}

/* Memory that the rank that errs frees too early. */
static void lose(int** memory) {
  if (wrong) {
    free(*memory);
    *memory = NULL;
  }
}

static void branch_on(const int* value) {
  if (*value == 12345) {
    puts("by chance");
  }
}

static void receives(void) {
  int* unset = malloc(2 * count * sizeof(int));
  if (!wrong) {
    MPI_Send(sound, count, MPI_INT, 1, 0, WORLD);
  } else if (is("receive_freed") || is("receive_out_of_scope")) {
    {
      int local[4];
      MPI_Irecv(is("receive_freed") ? sound : local, count, MPI_INT, 0, 0, WORLD, &request);
    }
    lose(&sound);
    MPI_Wait(&request, IGNORE); /* receive_freed receive_out_of_scope */
  } else {
    if (is("receive_past_end")) {
      MPI_Recv(lacking, count, MPI_INT, 0, 0, WORLD, IGNORE); /* receive_past_end */
    } else if (is("receive_gapped")) {
      MPI_Recv(spaced, 1, gapped, 0, 0, WORLD, IGNORE); /* receive_gapped */
    } else if (is("receive_allocated")) {
      int* memory = NULL;
      MPI_Alloc_mem((count - 1) * sizeof(int), MPI_INFO_NULL, &memory);
      MPI_Recv(memory, count, MPI_INT, 0, 0, WORLD, IGNORE); /* receive_allocated */
      MPI_Free_mem(memory);
    } else if (is("receive_unfilled")) {
      MPI_Recv(unset, 2 * count, MPI_INT, 0, 0, WORLD, IGNORE);
      branch_on(&unset[count]); /* receive_unfilled */
    } else if (is("receive_gap")) {
      MPI_Recv(unset, 1, gapped, 0, 0, WORLD, IGNORE);
      branch_on(&unset[1]); /* receive_gap */
    }
  }
  free(unset);
}

static void sends(void) {
  int* const former = sound;
  int* unset = malloc(count * sizeof(int));
  if (!wrong) {
    MPI_Recv(sound, count, MPI_INT, 1, 0, WORLD, IGNORE);
  } else if (is("send_past_end")) {
    MPI_Send(lacking, count, MPI_INT, 0, 0, WORLD); /* send_past_end */
  } else if (is("send_gapped")) {
    MPI_Send(spaced, 1, gapped, 0, 0, WORLD); /* send_gapped */
  } else if (is("send_freed")) {
    lose(&sound);
    MPI_Send(former, count, MPI_INT, 0, 0, WORLD); /* send_freed */
  } else if (is("send_freed_early")) {
    MPI_Isend(sound, count, MPI_INT, 0, 0, WORLD, &request);
    lose(&sound);
    MPI_Wait(&request, IGNORE); /* send_freed_early */
  } else if (is("send_persistent")) {
    MPI_Send_init(sound, count, MPI_INT, 0, 0, WORLD, &request);
    lose(&sound);
    MPI_Start(&request); /* send_persistent */
    MPI_Wait(&request, IGNORE);
  } else if (is("send_unset")) {
    MPI_Send(unset, count, MPI_INT, 0, 0, WORLD);
    branch_on(unset); /* send_unset */
  } else if (is("send_and_leak")) {
    MPI_Isend(zeros(count), count, MPI_INT, 0, 0, WORLD, &request); /* send_and_leak */
    MPI_Wait(&request, IGNORE);
  }
  free(unset);
}

static void leak_and_keep(void* in, void* inout, int* length, MPI_Datatype* type) {
  (void)in, (void)inout, (void)length, (void)type;
  branch_on(zeros(count)); /* collective_callback_leak */
}

static void collectives(void) {
  int* unset = malloc(2 * count * sizeof(int));
  if (is("collective_result")) {
    MPI_Allreduce(sound, lacking, count, MPI_INT, MPI_SUM, WORLD); /* collective_result */
  } else if (is("collective_block")) {
    const int half = count / 2;
    MPI_Alltoall(lacking, half, MPI_INT, sound, half, MPI_INT, WORLD); /* collective_block */
  } else if (is("collective_gapped")) {
    MPI_Bcast(spaced, 1, gapped, 0, WORLD); /* collective_gapped */
  } else if (is("collective_freed_early")) {
    MPI_Ibcast(sound, count, MPI_INT, 1, WORLD, &request);
    lose(&sound);
    MPI_Wait(&request, IGNORE); /* collective_freed_early */
  } else if (is("collective_result_freed")) {
    MPI_Iallreduce(spaced, sound, count, MPI_INT, MPI_SUM, WORLD, &request);
    lose(&sound);
    MPI_Wait(&request, IGNORE); /* collective_result_freed */
  } else if (is("collective_gap")) {
    MPI_Bcast(wrong ? unset : spaced, 1, gapped, 0, WORLD);
    branch_on(wrong ? &unset[1] : sound); /* collective_gap */
  } else if (is("collective_unset")) {
    MPI_Bcast(unset, count, MPI_INT, 1, WORLD);
    branch_on(unset); /* collective_unset */
  } else if (is("collective_sum_unset")) {
    MPI_Allreduce(wrong ? unset : spaced, sound, count, MPI_INT, MPI_SUM, WORLD);
    branch_on(&sound[count - 1]); /* collective_sum_unset */
  } else if (is("collective_max_unset")) {
    MPI_Ireduce(wrong ? MPI_IN_PLACE : sound, unset, count, MPI_INT, MPI_MAX, 1, WORLD, &request);
    MPI_Wait(&request, IGNORE);
    branch_on(wrong ? unset : sound); /* collective_max_unset */
  } else if (is("collective_callback_leak")) {
    MPI_Op leaking;
    MPI_Op_create(leak_and_keep, 1, &leaking);
    MPI_Allreduce(MPI_IN_PLACE, sound, count, MPI_INT, leaking, WORLD);
    MPI_Op_free(&leaking);
  } else if (is("collective_and_leak")) {
    MPI_Allreduce(sound, zeros(count), count, MPI_INT, MPI_SUM, WORLD); /* collective_and_leak */
  }
  free(unset);
}

static void origins(void) {
  MPI_Win window;
  int* memory = NULL;
  MPI_Win_allocate(count * sizeof(int), 1, MPI_INFO_NULL, WORLD, &memory, &window);
  MPI_Win_fence(0, window);
  if (is("origin_put")) {
    MPI_Put(lacking, count, MPI_INT, !wrong, 0, count, MPI_INT, window); /* origin_put */
  } else if (is("origin_get")) {
    MPI_Get(spaced, 1, gapped, !wrong, 0, count, MPI_INT, window); /* origin_get */
  } else if (is("origin_sum")) {
    MPI_Accumulate(lacking, count, MPI_INT, 0, 0, count, MPI_INT, MPI_SUM, window); /* origin_sum */
  } else if (is("origin_freed_early")) {
    MPI_Put(sound, count, MPI_INT, !wrong, 0, count, MPI_INT, window);
    lose(&sound);
  } else if (is("origin_past_window") && wrong) {
    memory[count] = 1; /* origin_past_window */
  }
  MPI_Win_fence(0, window); /* origin_freed_early */
  MPI_Win_free(&window);
  if (is("origin_after_window") && wrong) {
    memory[0] = 1; /* origin_after_window */
  }
}

static void windows(void) {
  MPI_Win window;
  int* const memory = is("window_past_end") ? lacking : sound;
  const MPI_Aint size = count * sizeof(int);
  MPI_Win_create(memory, size, 1, MPI_INFO_NULL, WORLD, &window); /* window_past_end */
  if (is("window_freed")) {
    lose(&sound);
  }
  MPI_Win_fence(0, window); /* window_freed */
  if (is("window_result_freed")) {
    MPI_Get(spaced, count, MPI_INT, !wrong, 0, count, MPI_INT, window);
    lose(&spaced);
  }
  MPI_Win_fence(0, window); /* window_result_freed */
  MPI_Win_free(&window);
}

static void files(void) {
  MPI_File file;
  MPI_File_open(MPI_COMM_SELF, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
  MPI_File_write_at(file, 0, sound, count, MPI_INT, IGNORE);
  int* unset = malloc(2 * count * sizeof(int));
  if (is("file_write")) {
    MPI_File_write(file, spaced, 1, gapped, IGNORE); /* file_write */
  } else if (is("file_read")) {
    MPI_File_read(file, lacking, count, MPI_INT, IGNORE); /* file_read */
  } else if (is("file_freed_early")) {
    MPI_File_iread(file, sound, count, MPI_INT, &request);
    lose(&sound);
    MPI_Wait(&request, IGNORE); /* file_freed_early */
  } else if (is("file_unfilled")) {
    MPI_File_read(file, unset, 2 * count, MPI_INT, IGNORE);
    branch_on(&unset[count]); /* file_unfilled */
  }
  free(unset);
  MPI_File_close(&file);
}

static void locally(void) {
  const int bytes = count * sizeof(int);
  int position = 0;
  if (is("local_pack")) {
    MPI_Pack(spaced, 1, gapped, sound, bytes, &position, WORLD); /* local_pack */
  } else if (is("local_unpack")) {
    MPI_Unpack(sound, bytes, &position, spaced, 1, gapped, WORLD); /* local_unpack */
  } else if (is("local_reduce")) {
    MPI_Reduce_local(sound, lacking, count, MPI_INT, MPI_SUM); /* local_reduce */
  } else if (is("local_allocated_leak")) {
    void* memory = NULL;
    MPI_Alloc_mem(bytes, MPI_INFO_NULL, &memory); /* local_allocated_leak */
  } else if (is("local_allocated_freed")) {
    int* memory = NULL;
    MPI_Alloc_mem(bytes, MPI_INFO_NULL, &memory);
    MPI_Free_mem(memory); /* local_allocated_freed */
    branch_on(memory);
  }
}

static int starts_with(const char* start) {
  return strncmp(name, start, strlen(start)) == 0;
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  name = argv[1];
  count = atoi(argv[2]);
  wrong = rank_in(WORLD) == 1;
  sound = zeros(count);
  lacking = zeros(count - wrong);
  spaced = zeros(2 * count - 1 - wrong);
  MPI_Type_vector(count, 1, 2, MPI_INT, &gapped);
  MPI_Type_commit(&gapped);
  if (starts_with("receive")) {
    receives();
  } else if (starts_with("send")) {
    sends();
  } else if (starts_with("collective")) {
    collectives();
  } else if (starts_with("origin")) {
    origins();
  } else if (starts_with("window")) {
    windows();
  } else if (wrong) {
    starts_with("file") ? files() : locally();
  }
  MPI_Type_free(&gapped);
  MPI_Finalize();
  return 0;
}
