/* files SEED REVOCATIONS DEATHS local|nfs
 * In each episode the ranks open files, make random calls on them and close them, until a death or
 * the revocation of their communicator stops them. A victim dies by a timer, or in a write to the
 * system, as an aggregator or with its turn. It prints how many such writes were gathered ones. */
#include <fcntl.h>
#include <linux/magic.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <sys/vfs.h>

#include "survival.h"

/* In items. The ranks' pieces interleave up to SHARED_PART, and the shared pointer moves after it.
 */
enum { PIECE = 2, LONGEST = 6000, SHARED_PART = 200000, OWN_PART = 100000, LEFT_ALONE = 0x5a };

typedef enum Use {
  WRITE_ALL,
  SPLIT_WRITE,
  NONBLOCKING_WRITE,
  ATOMIC_WRITE,
  ORDERED_WRITE,
  SHARED_WRITE,
  RESIZE,
  USES
} Use;

#define EXPORTED __attribute__((visibility("default")))

static int is_on_nfs;
static atomic_int writes_to_live = -1;
static atomic_int interleaves;
static atomic_int gathered_writes;
static int sent[LONGEST];
static int found[LONGEST];

/* These stand in front of the C library's.
 * NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
EXPORTED int statfs(const char* path, struct statfs* facts) {
  const long result = syscall(SYS_statfs, path, facts);
  facts->f_type = is_on_nfs && path[0] != '/' ? NFS_SUPER_MAGIC : facts->f_type;
  return (int)result;
}

EXPORTED int fstatfs(int descriptor, struct statfs* facts) {
  const long result = syscall(SYS_fstatfs, descriptor, facts);
  facts->f_type = is_on_nfs ? NFS_SUPER_MAGIC : facts->f_type;
  return (int)result;
}

/* A local disk would want direct access aligned. */
EXPORTED int open(const char* path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  const int mode = (flags & O_CREAT) != 0 ? va_arg(rest, int) : 0;
  va_end(rest);
  return (int)syscall(SYS_openat, AT_FDCWD, path, flags & ~O_DIRECT, mode);
}

EXPORTED ssize_t pwrite(int descriptor, const void* data, size_t size, off_t offset) {
  if (writes_to_live >= 0 && writes_to_live-- == 0) {
    die();
  }
  gathered_writes += interleaves && size > PIECE * sizeof(int);
  return syscall(SYS_pwrite64, descriptor, data, size, offset);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

/* Whether the call has succeeded. Otherwise it must have failed as the trouble allows. */
static int succeeds(int code) {
  if (!is_allowed(code)) {
    print_error(code);
  }
  EXPECT(is_allowed(code));
  return code == MPI_SUCCESS;
}

static int set_view(MPI_File file, MPI_Comm all, int interleaved) {
  MPI_Datatype piece = MPI_DATATYPE_NULL;
  MPI_Datatype tile = MPI_DATATYPE_NULL;
  MPI_Type_contiguous(PIECE, MPI_INT, &piece);
  MPI_Type_create_resized(piece, 0, (MPI_Aint)sizeof(int) * PIECE * size_of(all), &tile);
  MPI_Type_commit(&tile);
  const MPI_Offset start =
      (MPI_Offset)sizeof(int) * (interleaved ? PIECE * rank_in(all) : SHARED_PART);
  const int code = MPI_File_set_view(file, start, MPI_INT, interleaved ? tile : MPI_INT, "native",
                                     MPI_INFO_NULL);
  MPI_Type_free(&piece);
  MPI_Type_free(&tile);
  interleaves = interleaved;
  return succeeds(code);
}

/* Only atomic mode on NFS needs another rank. */
static int is_in_file(MPI_File file, MPI_Offset offset, int count, int atomic) {
  const int code = MPI_File_read_at(file, offset, found, count, MPI_INT, MPI_STATUS_IGNORE);
  EXPECT(code == MPI_SUCCESS || (atomic && is_on_nfs));
  EXPECT(code != MPI_SUCCESS || memcmp(sent, found, count * sizeof(int)) == 0);
  return succeeds(code);
}

/* Returns whether all went well. */
static int use_file(MPI_File file, MPI_Comm all, uint64_t* draws) {
  const Use use = (Use)draw(draws, USES);
  const int count =
      draw(draws, 3) == 0 && use != ATOMIC_WRITE && use != NONBLOCKING_WRITE ? LONGEST : 10;
  const int salt = (int)draw(draws, 1 << 20) + 7919 * rank_in(all);
  for (int index = 0; index < count; ++index) {
    sent[index] = salt + index;
  }
  MPI_Status* status = MPI_STATUS_IGNORE;
  MPI_Request request = MPI_REQUEST_NULL;
  if (!set_view(file, all, use < ORDERED_WRITE)) {
    return 0;
  }
  switch (use) {
    case WRITE_ALL:
      return succeeds(MPI_File_write_all(file, sent, count, MPI_INT, status)) &&
             is_in_file(file, 0, count, 0) &&
             succeeds(MPI_File_read_at_all(file, 0, found, count, MPI_INT, status));
    case SPLIT_WRITE:
      return succeeds(MPI_File_write_all_begin(file, sent, count, MPI_INT)) &&
             succeeds(MPI_File_write_all_end(file, sent, status)) && is_in_file(file, 0, count, 0);
    case NONBLOCKING_WRITE:
      EXPECT(MPI_File_iwrite_all(file, sent, count, MPI_INT, &request) == MPI_SUCCESS);
      return succeeds(MPI_Wait(&request, status)) && is_in_file(file, 0, count, 0);
    case ATOMIC_WRITE:
      return succeeds(MPI_File_set_atomicity(file, 1)) &&
             succeeds(MPI_File_write_at(file, 0, sent, count, MPI_INT, status)) &&
             is_in_file(file, 0, count, 1) && succeeds(MPI_File_set_atomicity(file, 0));
    case ORDERED_WRITE:
      return succeeds(MPI_File_write_ordered(file, sent, count, MPI_INT, status)) &&
             is_in_file(file, (MPI_Offset)count * rank_in(all), count, 0);
    case SHARED_WRITE:
      return succeeds(MPI_File_write_shared(file, sent, count, MPI_INT, status)) &&
             succeeds(MPI_File_seek_shared(file, 0, MPI_SEEK_SET));
    default:
      return succeeds(MPI_File_set_size(file, 0)) &&
             (count != LONGEST || succeeds(MPI_File_sync(file)));
  }
}

static int first_rank_has_died(MPI_Comm all) {
  MPI_Group failed = MPI_GROUP_NULL;
  MPI_Group members = MPI_GROUP_NULL;
  int place = MPI_UNDEFINED;
  MPIX_Comm_get_failed(all, &failed);
  MPI_Comm_group(all, &members);
  MPI_Group_translate_ranks(members, 1, (int[]){0}, failed, &place);
  MPI_Group_free(&failed);
  MPI_Group_free(&members);
  return place != MPI_UNDEFINED;
}

/* Other ranks may have closed the file by now. */
static void use_alone(MPI_File file, MPI_Comm all) {
  int atomic = 0;
  MPI_Offset position = -1;
  MPI_File_get_atomicity(file, &atomic);
  const int code =
      MPI_File_write_at(file, OWN_PART + 16 * rank_in(all), sent, 1, MPI_INT, MPI_STATUS_IGNORE);
  EXPECT(succeeds(code) || (atomic && is_on_nfs));
  EXPECT(succeeds(MPI_File_get_position_shared(file, &position)) || first_rank_has_died(all));
}

/* Returns whether all went well. */
static int use_new_file(MPI_Comm all, const char* name, uint64_t* draws) {
  const int temporary = draw(draws, 2) == 0 ? MPI_MODE_DELETE_ON_CLOSE : 0;
  MPI_File file = MPI_FILE_NULL;
  if (!succeeds(MPI_File_open(all, name, MPI_MODE_CREATE | MPI_MODE_RDWR | temporary, MPI_INFO_NULL,
                              &file))) {
    EXPECT(file == MPI_FILE_NULL);
    return 0;
  }
  int goes_well = 1;
  for (long uses = draw(draws, 6); goes_well && uses > 0; --uses) {
    goes_well = use_file(file, all, draws);
  }
  if (!goes_well) {
    use_alone(file, all);
  }
  goes_well = succeeds(MPI_File_close(&file)) && goes_well;
  EXPECT(file == MPI_FILE_NULL);
  if (!goes_well) {
    /* Other ranks may have closed it, and be opening the next. */
    MPIX_Comm_revoke(all);
  }
  return goes_well;
}

/* Replaces `*all` by its survivors. */
static void run_episode(MPI_Comm* all, uint64_t* draws, int is_fatal) {
  const int size = size_of(*all);
  const int is_culprit = (draw(draws, 3) == 0 ? 0 : draw(draws, size)) == rank_in(*all);
  const long troubled_file = draw(draws, 3);
  const long writes = draw(draws, 2) == 0 ? draw(draws, 4) : -1;
  const long microseconds = draw(draws, 1L << draw(draws, 16));
  uint64_t own_draws = (uint64_t)draw(draws, 1L << 30);
  char name[32];
  long number = 0;
  do {
    snprintf(name, sizeof name, "%ld", draw(&own_draws, 1L << 30));
    if (is_culprit && number++ == troubled_file) {
      writes_to_live = is_fatal ? (int)writes : -1;
      if (!is_fatal) {
        usleep((useconds_t)microseconds / 8);
        MPIX_Comm_revoke(*all);
      } else if (writes < 0) {
        die_after(microseconds);
      }
    }
  } while (use_new_file(*all, name, &own_draws));
  memset(sent, LEFT_ALONE, sizeof sent);
  memset(found, LEFT_ALONE, sizeof found);

  MPI_Comm survivors = MPI_COMM_NULL;
  EXPECT(MPIX_Comm_shrink(*all, &survivors) == MPI_SUCCESS);
  EXPECT(size_of(survivors) == size - is_fatal);
  EXPECT(*(char*)found == LEFT_ALONE && memcmp(sent, found, sizeof sent) == 0);
  MPI_Comm_free(all);
  *all = survivors;
}

int main(int argc, char** argv) {
  uint64_t draws = strtoull(argv[1], NULL, 10);
  long revocations = strtol(argv[2], NULL, 10);
  long deaths = strtol(argv[3], NULL, 10);
  MPI_Init(&argc, &argv);
  is_on_nfs = strcmp(argv[4], "nfs") == 0;
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  MPI_Comm all = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &all);
  MPI_File left_open = MPI_FILE_NULL;
  EXPECT(MPI_File_open(all, "left open", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL,
                       &left_open) == MPI_SUCCESS);
  int agreed = 1;
  MPIX_Comm_agree(all, &agreed);
  while (revocations + deaths > 0) {
    const int is_fatal = draw(&draws, revocations + deaths) < deaths;
    --*(is_fatal ? &deaths : &revocations);
    run_episode(&all, &draws, is_fatal);
  }
  int gathered = gathered_writes;
  EXPECT(MPI_Allreduce(MPI_IN_PLACE, &gathered, 1, MPI_INT, MPI_SUM, all) == MPI_SUCCESS);
  if (rank_in(all) == 0) {
    printf("%d\n", gathered);
  }
  MPI_Comm_free(&all);
  return MPI_Finalize();
}
