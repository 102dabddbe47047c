/* Prints what the busiest rank sends in each collective call on a file. See frames.h. */
#include <glob.h>
#include <string.h>

#include "frames.h"

enum { EACH = 8 };

static MPI_File file = MPI_FILE_NULL;
static MPI_Datatype turns = MPI_DATATYPE_NULL;
static int values[EACH];

static int has_progress_thread(void) {
  glob_t threads;
  EXPECT(glob("/proc/self/task/*/comm", 0, NULL, &threads) == 0);
  int found = 0;
  for (size_t index = 0; index < threads.gl_pathc; ++index) {
    char name[32] = "";
    FILE* stream = fopen(threads.gl_pathv[index], "r");
    if (stream != NULL) {
      found |= fgets(name, sizeof name, stream) != NULL && strcmp(name, "weft progress\n") == 0;
      fclose(stream);
    }
  }
  globfree(&threads);
  return found;
}

static void open_file(void) {
  MPI_File_open(MPI_COMM_WORLD, "frames",
                MPI_MODE_RDWR | MPI_MODE_CREATE | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file);
}

static void close_file(void) {
  MPI_File_close(&file);
}

static void set_info(void) {
  MPI_File_set_info(file, MPI_INFO_NULL);
}

static void set_size(void) {
  MPI_File_set_size(file, 0);
}

static void sync_file(void) {
  MPI_File_sync(file);
}

static void set_atomicity(void) {
  MPI_File_set_atomicity(file, 0);
}

static void seek_shared(void) {
  MPI_File_seek_shared(file, 0, MPI_SEEK_SET);
}

static void write_ordered(void) {
  MPI_File_write_ordered(file, values, EACH, MPI_INT, MPI_STATUS_IGNORE);
}

static void read_ordered(void) {
  int back[EACH];
  MPI_File_read_ordered(file, back, EACH, MPI_INT, MPI_STATUS_IGNORE);
  EXPECT(back[EACH - 1] == values[EACH - 1]);
}

static void set_view(void) {
  MPI_File_set_view(file, rank_in(MPI_COMM_WORLD) * (MPI_Offset)sizeof(int), MPI_INT, turns,
                    "native", MPI_INFO_NULL);
}

static void write_all(void) {
  MPI_File_write_at_all(file, 0, values, EACH, MPI_INT, MPI_STATUS_IGNORE);
}

static void write_split(void) {
  MPI_File_write_at_all_begin(file, 0, values, EACH, MPI_INT);
  MPI_File_write_at_all_end(file, values, MPI_STATUS_IGNORE);
}

static void read_all(void) {
  int back[EACH];
  MPI_File_read_at_all(file, 0, back, EACH, MPI_INT, MPI_STATUS_IGNORE);
  EXPECT(back[EACH - 1] == values[EACH - 1]);
}

int main(int count, char** words) {
  MPI_Init(&count, &words);
  MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
  MPI_Type_vector(EACH, 1, size_of(MPI_COMM_WORLD), MPI_INT, &turns);
  MPI_Type_commit(&turns);
  for (int index = 0; index < EACH; ++index) {
    values[index] = rank_in(MPI_COMM_WORLD) * EACH + index;
  }
  PRINT_FRAMES(open_file);
  /* The shared pointer needs it on the rank that keeps it, and on no other. */
  EXPECT(has_progress_thread() == (rank_in(MPI_COMM_WORLD) == 0));
  PRINT_FRAMES(set_info);
  PRINT_FRAMES(set_size);
  PRINT_FRAMES(set_atomicity);
  PRINT_FRAMES(write_ordered);
  PRINT_FRAMES(sync_file);
  PRINT_FRAMES(seek_shared);
  PRINT_FRAMES(read_ordered);
  PRINT_FRAMES(set_view);
  PRINT_FRAMES(write_all);
  PRINT_FRAMES(write_split);
  PRINT_FRAMES(read_all);
  PRINT_FRAMES(close_file);
  MPI_Type_free(&turns);
  return MPI_Finalize();
}
