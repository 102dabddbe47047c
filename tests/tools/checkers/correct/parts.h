/* The parts of the correct program, and what they share. */
#pragma once

#include <stdlib.h>

#include "../../programs/expect.h"

#define WORLD MPI_COMM_WORLD
#define EACH_COUNT(count) for (int turn = 0, count = counts[0]; count != 0; count = counts[++turn])

/* Of ints: one line, a ring, a cell, parts, a stage, and a copy that both sides share. */
static const int counts[] = {1, 4, 100, 2000, 12000, 40000, 262144, 0};
extern int rank;
extern int ranks;
extern int left;
extern int right;

void messages(void);
void partitions(void);
void threads(void);
void collectives(void);
void windows(void);
void forking(void);
void files(void);

static inline int* fresh(int count) {
  return malloc(count * sizeof(int));
}

static inline int* filled(int count, int first) {
  int* values = fresh(count);
  for (int index = 0; index < count; ++index) {
    values[index] = first + index;
  }
  return values;
}

static inline void expect_values(const int* values, int count, int stride, int first) {
  for (int index = 0; index < count; ++index) {
    EXPECT(values[index * stride] == first + index);
  }
}

static inline void expect_and_free(int* values, int count, int stride, int first) {
  expect_values(values, count, stride, first);
  free(values);
}

static inline MPI_Datatype every_other(int count) {
  MPI_Datatype type;
  MPI_Type_vector(count, 1, 2, MPI_INT, &type);
  MPI_Type_commit(&type);
  return type;
}
