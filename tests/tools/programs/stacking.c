/* Files and collectives for components that build on others: see test_stacking.py. */
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "expect.h"

static MPI_Info info_with(const char* key, const char* value) {
  MPI_Info info = MPI_INFO_NULL;
  MPI_Info_create(&info);
  MPI_Info_set(info, key, value);
  return info;
}

static void print_hints(const char* moment, MPI_File file) {
  MPI_Info info = MPI_INFO_NULL;
  MPI_File_get_info(file, &info);
  const char* keys[] = {"tally_label", "io_posix_overlap", "striping_factor"};
  for (int index = 0; index < 3 && rank_in(MPI_COMM_WORLD) == 0; ++index) {
    char value[64];
    int room = sizeof value;
    int found = 0;
    MPI_Info_get_string(info, keys[index], &room, value, &found);
    if (found) {
      printf("%s %s=%s\n", moment, keys[index], value);
    }
  }
  MPI_Info_free(&info);
}

/* Each rank writes 2 and 3 letters in turns with the others, and asks for 8 back. */
static void use_files(void) {
  const int rank = rank_in(MPI_COMM_WORLD);
  MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
  MPI_Info info = info_with("tally_label", "first");
  MPI_Info_set(info, "striping_factor", "4");
  MPI_File file = MPI_FILE_NULL;
  MPI_File_open(MPI_COMM_WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, info, &file);
  print_hints("open", file);
  MPI_Info_set(info, "tally_label", "second");
  MPI_Info_set(info, "io_posix_overlap", "1");
  MPI_File_set_info(file, info);
  print_hints("set_info", file);
  MPI_Info_free(&info);

  MPI_Datatype tile = MPI_DATATYPE_NULL;
  MPI_Type_create_resized(MPI_CHAR, 0, size_of(MPI_COMM_WORLD), &tile);
  MPI_Type_commit(&tile);
  info = info_with("tally_label", "third");
  MPI_File_set_view(file, rank, MPI_CHAR, tile, "native", info);
  MPI_Type_free(&tile);
  print_hints("set_view", file);

  char letters[5];
  char back[8] = "";
  memset(letters, 'a' + rank, sizeof letters);
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Status status;
  MPI_File_write_all(file, letters, 2, MPI_CHAR, MPI_STATUS_IGNORE);
  MPI_File_iwrite(file, letters, 3, MPI_CHAR, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_File_sync(file);
  MPI_File_iread_at(file, 0, back, 8, MPI_CHAR, &request);
  MPI_Wait(&request, &status);
  int count = 0;
  MPI_Get_count(&status, MPI_CHAR, &count);
  EXPECT(count == 5 && memcmp(back, letters, 5) == 0);
  MPI_File_close(&file);

  MPI_File_open(MPI_COMM_WORLD, "temporary",
                MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file);
  EXPECT(chdir("elsewhere") == 0);
  MPI_File_close(&file);
  if (rank == 0) {
    MPI_Info_set(info, "tally_label", "the old one");
    MPI_File_delete("old", info);
  }
  MPI_Info_free(&info);
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

/* From each root: a broadcast with gaps, a long one, and a barrier that the root comes late to. */
static void use_collectives(MPI_Comm communicator) {
  enum { LONG = 50000 };
  static int data[LONG];
  const int rank = rank_in(communicator);
  MPI_Datatype every_other = MPI_DATATYPE_NULL;
  MPI_Type_vector(3, 1, 2, MPI_INT, &every_other);
  MPI_Type_commit(&every_other);
  for (int root = 0; root < size_of(communicator); ++root) {
    int few[5] = {rank, rank, rank, rank, rank};
    MPI_Bcast(few, 1, every_other, root, communicator);
    EXPECT(few[0] == root && few[1] == rank && few[2] == root && few[3] == rank && few[4] == root);
    for (int index = 0; index < LONG; ++index) {
      data[index] = index + rank;
    }
    MPI_Bcast(data, LONG, MPI_INT, root, communicator);
    for (int index = 0; index < LONG; ++index) {
      EXPECT(data[index] == index + root);
    }
    usleep(rank == root ? 20000 : 0);
    double entered = now();
    MPI_Barrier(communicator);
    const double left = now();
    MPI_Allreduce(MPI_IN_PLACE, &entered, 1, MPI_DOUBLE, MPI_MAX, communicator);
    EXPECT(left >= entered);
  }
  MPI_Type_free(&every_other);
}

/* The arguments are the world's ranks that take part, in their new order. */
static void use_shuffled_ranks(int count, char** arguments) {
  int ranks[32];
  for (int index = 0; index < count; ++index) {
    ranks[index] = atoi(arguments[index]);
  }
  MPI_Group world = MPI_GROUP_NULL;
  MPI_Group chosen = MPI_GROUP_NULL;
  MPI_Comm_group(MPI_COMM_WORLD, &world);
  MPI_Group_incl(world, count, ranks, &chosen);
  MPI_Comm shuffled = MPI_COMM_NULL;
  MPI_Comm_create_group(MPI_COMM_WORLD, chosen, 0, &shuffled);
  MPI_Group_free(&world);
  MPI_Group_free(&chosen);
  if (shuffled != MPI_COMM_NULL) {
    use_collectives(shuffled);
    MPI_Comm_free(&shuffled);
  }
}

/* Rank 0 alone asks for the hints, and so has the components attached while the others wait for it
 * to speak. It then makes another communicator, which must still get the same id everywhere. */
static void attach_alone(void) {
  MPI_Info info = info_with("coll_basic_two_levels", "false");
  MPI_Comm hinted = MPI_COMM_NULL;
  MPI_Comm_dup_with_info(MPI_COMM_WORLD, info, &hinted);
  MPI_Info_free(&info);
  if (rank_in(hinted) == 0) {
    MPI_Comm_get_info(hinted, &info);
    MPI_Info_free(&info);
    for (int rank = 1; rank < size_of(hinted); ++rank) {
      MPI_Send(NULL, 0, MPI_INT, rank, 0, hinted);
    }
  } else {
    MPI_Recv(NULL, 0, MPI_INT, 0, 0, hinted, MPI_STATUS_IGNORE);
  }
  MPI_Comm child = MPI_COMM_NULL;
  MPI_Comm_dup(hinted, &child);
  MPI_Barrier(hinted);
  MPI_Barrier(child);
  MPI_Comm_free(&child);
  MPI_Comm_free(&hinted);
}

int main(int count, char** arguments) {
  MPI_Init(&count, &arguments);
  if (strcmp(arguments[1], "files") == 0) {
    use_files();
  } else if (strcmp(arguments[1], "alone") == 0) {
    attach_alone();
  } else {
    use_shuffled_ranks(count - 2, arguments + 2);
  }
  MPI_Finalize();
  return 0;
}
