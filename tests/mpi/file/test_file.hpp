// A file that all ranks have open, and a look at its bytes that does not go through MPI.
#pragma once

#include <unistd.h>

#include <fstream>
#include <iterator>
#include <string>

#include "support/world.hpp"

namespace weft::test {

class TestFile {
 public:
  /// The file starts with `contents`, and goes when this object does.
  explicit TestFile(const std::string& contents = "", int mode = MPI_MODE_RDWR) {
    int owner = getpid();
    OK(MPI_Bcast(&owner, 1, MPI_INT, 0, MPI_COMM_WORLD));
    path = "file-" + std::to_string(owner);
    if (rank() == 0) {
      std::ofstream(path) << contents;
    }
    OK(MPI_File_open(MPI_COMM_WORLD, path.c_str(), mode | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL,
                     &handle_));
  }
  TestFile(const TestFile&) = delete;
  ~TestFile() {
    OK(MPI_File_close(&handle_));
    EXPECT_NE(access(path.c_str(), F_OK), 0);
    OK(MPI_Barrier(MPI_COMM_WORLD));
  }

  operator MPI_File() const { return handle_; }

  /// Collective.
  std::string contents() const {
    OK(MPI_Barrier(MPI_COMM_WORLD));
    std::ifstream stream(path);
    std::string bytes(std::istreambuf_iterator<char>(stream), {});
    OK(MPI_Barrier(MPI_COMM_WORLD));
    return bytes;
  }

  /// Commits and frees `filetype`.
  void view(MPI_Offset displacement, MPI_Datatype etype, MPI_Datatype filetype,
            const char* representation = "native") const {
    OK(MPI_Type_commit(&filetype));
    OK(MPI_File_set_view(handle_, displacement, etype, filetype, representation, MPI_INFO_NULL));
    if (filetype != etype) {
      OK(MPI_Type_free(&filetype));
    }
  }

  std::string path;

 private:
  MPI_File handle_ = MPI_FILE_NULL;
};

inline int count_of(const MPI_Status& status, MPI_Datatype type = MPI_CHAR) {
  int count = -1;
  OK(MPI_Get_count(&status, type, &count));
  return count;
}

}  // namespace weft::test
