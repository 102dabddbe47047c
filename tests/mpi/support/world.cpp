// The main function of every MPI suite. `--threads` asks for MPI_THREAD_MULTIPLE.
#include "support/world.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <string_view>

namespace weft::test {

int rank(MPI_Comm communicator) {
  int value = -1;
  OK(MPI_Comm_rank(communicator, &value));
  return value;
}

int ranks(MPI_Comm communicator) {
  int value = -1;
  OK(MPI_Comm_size(communicator, &value));
  return value;
}

int error_class(int code) {
  int value = MPI_ERR_UNKNOWN;
  MPI_Error_class(code, &value);
  return value;
}

std::string error_text(int code) {
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(code, text.data(), &length);
  return text.data();
}

void expect_class(int code, int expected, const char* call, const char* file, int line) {
  if (code != expected && error_class(code) != expected) {
    ADD_FAILURE_AT(file, line) << call << "\n  gave:     " << error_text(code)
                               << "\n  expected: " << error_text(expected);
  }
}

namespace {

/// Keeps the ranks in step between tests, and ends the job at a failure: the others would hang.
class RankListener : public testing::EmptyTestEventListener {
  void OnTestStart(const testing::TestInfo& test) override {
    name_ = std::string(test.test_suite_name()) + "." + test.name();
  }

  void OnTestPartResult(const testing::TestPartResult& result) override {
    if (result.failed()) {
      std::fprintf(stderr, "FAILED %s on rank %d\n%s:%d: %s\n", name_.c_str(), rank_,
                   result.file_name() != nullptr ? result.file_name() : "", result.line_number(),
                   result.message());
      MPI_Abort(MPI_COMM_WORLD, 1);
    }
  }

  void OnTestEnd(const testing::TestInfo& test) override {
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank_ == 0) {
      std::printf("%s %s (%lld ms)\n", test.result()->Skipped() ? "skipped" : "ok", name_.c_str(),
                  static_cast<long long>(test.result()->elapsed_time()));
      std::fflush(stdout);
    }
  }

  std::string name_;
  int rank_ = rank();
};

}  // namespace
}  // namespace weft::test

/// The PMIx library loses a few bytes of its own at each start.
extern "C" [[gnu::visibility("default")]] const char* __lsan_default_options() {
  return "print_suppressions=0";
}
extern "C" [[gnu::visibility("default")]] const char* __lsan_default_suppressions() {
  return "leak:libpmix.so";
}

int main(int argc, char** argv) {
  const bool threads = std::find(argv, argv + argc, std::string_view("--threads")) != argv + argc;
  int provided = 0;
  MPI_Init_thread(&argc, &argv, threads ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &provided);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);

  testing::InitGoogleTest(&argc, argv);
  testing::UnitTest& tests = *testing::UnitTest::GetInstance();
  delete tests.listeners().Release(tests.listeners().default_result_printer());
  tests.listeners().Append(new weft::test::RankListener);
  const int status = RUN_ALL_TESTS();
  MPI_Finalize();
  if (tests.test_to_run_count() == 0) {
    std::fputs("no test matches the filter\n", stderr);
    return 1;
  }
  return status;
}
