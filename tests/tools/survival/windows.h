/* Windows of every flavor, for the programs in which their ranks die. */
#pragma once

#include <stddef.h>

#include "survival.h"

enum { MOST_RANKS = 16, BULK_WORDS = 24 * 1024, POISON = 0x5a };

/* Each rank's part of a window. */
typedef struct {
  int64_t holder;
  int64_t count;
  int64_t from[MOST_RANKS];
  int64_t bulk[BULK_WORDS];
} Part;

typedef struct {
  MPI_Win handle;
  Part* own;
  /* What the program has to free, or null. */
  Part* given;
  MPI_Aint bases[MOST_RANKS];
} Window;

#define PLACE(window, rank, field) ((window)->bases[rank] + (MPI_Aint)offsetof(Part, field))

static inline int has_failed(int code) {
  return class_of(code) == MPIX_ERR_PROC_FAILED;
}

static inline void expect_osc(MPI_Win window, const char* name) {
  MPI_Info info = MPI_INFO_NULL;
  char value[32] = "";
  int length = sizeof value;
  int found = 0;
  MPI_Win_get_info(window, &info);
  MPI_Info_get_string(info, "weft_osc", &length, value, &found);
  MPI_Info_free(&info);
  EXPECT(found && strcmp(value, name) == 0);
}

/* The flavor "atomic" is "create" with the hint that asks for a btl's atomics. */
static inline int create_window(MPI_Comm parent, const char* flavor, const char* osc,
                                Window* made) {
  *made = (Window){.handle = MPI_WIN_NULL};
  MPI_Info info = MPI_INFO_NULL;
  MPI_Info_create(&info);
  int code = MPI_SUCCESS;
  if (strcmp(flavor, "allocate") == 0) {
    code = MPI_Win_allocate(sizeof(Part), 1, info, parent, &made->own, &made->handle);
  } else if (strcmp(flavor, "shared") == 0) {
    code = MPI_Win_allocate_shared(sizeof(Part), 1, info, parent, &made->own, &made->handle);
  } else if (strcmp(flavor, "dynamic") == 0) {
    made->own = made->given = malloc(sizeof(Part));
    code = MPI_Win_create_dynamic(info, parent, &made->handle);
    EXPECT(code != MPI_SUCCESS ||
           MPI_Win_attach(made->handle, made->own, sizeof(Part)) == MPI_SUCCESS);
  } else {
    MPI_Info_set(info, "mpi_accumulate_granularity", strcmp(flavor, "atomic") == 0 ? "8" : "0");
    made->own = made->given = malloc(sizeof(Part));
    code = MPI_Win_create(made->own, sizeof(Part), 1, info, parent, &made->handle);
  }
  MPI_Info_free(&info);
  EXPECT(is_allowed(code) && (code == MPI_SUCCESS) == (made->handle != MPI_WIN_NULL));
  if (code == MPI_SUCCESS) {
    MPI_Win_set_errhandler(made->handle, MPI_ERRORS_RETURN);
    expect_osc(made->handle, osc);
    memset(made->own, 0, sizeof(Part));
  }
  return code;
}

/* No rank gets past it before every part has been cleared. */
static inline int exchange_bases(MPI_Comm parent, const char* flavor, Window* window) {
  MPI_Aint base = 0;
  if (strcmp(flavor, "dynamic") == 0) {
    MPI_Get_address(window->own, &base);
  }
  return MPI_Allgather(&base, 1, MPI_AINT, window->bases, 1, MPI_AINT, parent);
}

static inline int is_poisoned(const void* memory, size_t size) {
  const unsigned char* bytes = memory;
  return bytes[0] == POISON && memcmp(bytes, bytes + 1, size - 1) == 0;
}

/* Frees it, which must take the handle, and poisons the memory that is the program's again. */
static inline int free_window(Window* window) {
  const int code = window->handle != MPI_WIN_NULL ? MPI_Win_free(&window->handle) : MPI_SUCCESS;
  EXPECT((code == MPI_SUCCESS || has_failed(code)) && window->handle == MPI_WIN_NULL);
  if (window->given != NULL) {
    memset(window->given, POISON, sizeof(Part));
  }
  return code;
}

/* Replaces the communicator by one of its survivors, and looks for late stores to the window. */
static inline void recover(MPI_Comm* parent, Window* freed) {
  MPI_Comm survivors = MPI_COMM_NULL;
  EXPECT(MPIX_Comm_shrink(*parent, &survivors) == MPI_SUCCESS);
  MPI_Comm_free(parent);
  *parent = survivors;
  EXPECT(freed->given == NULL || is_poisoned(freed->given, sizeof(Part)));
  free(freed->given);
}

/* For the holder of an exclusive lock: adds 1 to the count, in steps that a second holder would
 * disturb. */
static inline int count_alone(const Window* window, int target, int64_t self) {
  MPI_Win handle = window->handle;
  int64_t count = 0;
  int64_t holder = -1;
  MPI_Put(&self, 1, MPI_INT64_T, target, PLACE(window, target, holder), 1, MPI_INT64_T, handle);
  MPI_Get(&count, 1, MPI_INT64_T, target, PLACE(window, target, count), 1, MPI_INT64_T, handle);
  int code = MPI_Win_flush(target, handle);
  if (code == MPI_SUCCESS) {
    ++count;
    MPI_Put(&count, 1, MPI_INT64_T, target, PLACE(window, target, count), 1, MPI_INT64_T, handle);
    MPI_Get(&holder, 1, MPI_INT64_T, target, PLACE(window, target, holder), 1, MPI_INT64_T, handle);
    code = MPI_Win_flush(target, handle);
  }
  EXPECT(code == MPI_SUCCESS ? holder == self : has_failed(code));
  return code;
}

/* The group of the ranks of `parent` that are listed. */
static inline MPI_Group group_of(MPI_Comm parent, int count, const int* ranks) {
  MPI_Group all = MPI_GROUP_NULL;
  MPI_Group some = MPI_GROUP_NULL;
  MPI_Comm_group(parent, &all);
  MPI_Group_incl(all, count, ranks, &some);
  MPI_Group_free(&all);
  return some;
}
