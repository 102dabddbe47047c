// What every MPI test uses. Each rank runs every test, with MPI_ERRORS_RETURN on MPI_COMM_WORLD and
// MPI_COMM_SELF, and the first failed assertion on any rank ends the job.
#pragma once

#include <gtest/gtest.h>
#include <mpi.h>

#include <string>

namespace weft::test {

int rank(MPI_Comm communicator = MPI_COMM_WORLD);
int ranks(MPI_Comm communicator = MPI_COMM_WORLD);
int error_class(int code);
std::string error_text(int code);

/// Fails the test unless `code` is of the class `expected`.
void expect_class(int code, int expected, const char* call, const char* file, int line);

}  // namespace weft::test

#define EXPECT_CLASS(call, expected) \
  ::weft::test::expect_class((call), (expected), #call, __FILE__, __LINE__)
#define OK(call) EXPECT_CLASS(call, MPI_SUCCESS)
