// A file that all ranks have open, and a look at its bytes that does not go through MPI.
#pragma once

#include <unistd.h>

#include <fstream>
#include <iterator>
#include <sstream>
#include <string>

#include "support/world.hpp"

namespace weft::test {

inline char own_letter() {
  return static_cast<char>('a' + rank());
}

/// Collective. A name that is the same on every rank, and that no other job uses.
inline std::string name_for_job(const std::string& stem) {
  int owner = getpid();
  OK(MPI_Bcast(&owner, 1, MPI_INT, 0, MPI_COMM_WORLD));
  return stem + "-" + std::to_string(owner);
}

/// Collective.
inline std::string contents_of(const std::string& path) {
  OK(MPI_Barrier(MPI_COMM_WORLD));
  std::ostringstream bytes;
  bytes << std::ifstream(path).rdbuf();
  OK(MPI_Barrier(MPI_COMM_WORLD));
  return bytes.str();
}

inline MPI_File open_file(const std::string& path, int mode, MPI_Comm comm = MPI_COMM_WORLD) {
  MPI_File file = MPI_FILE_NULL;
  OK(MPI_File_open(comm, path.c_str(), mode, MPI_INFO_NULL, &file));
  return file;
}

/// Collective. The ranks take turns in the file, with `piece` characters a turn.
inline void interleave(MPI_File file, int piece = 1) {
  MPI_Datatype turn = MPI_DATATYPE_NULL;
  MPI_Datatype tile = MPI_DATATYPE_NULL;
  OK(MPI_Type_contiguous(piece, MPI_CHAR, &turn));
  OK(MPI_Type_create_resized(turn, 0, piece * ranks(), &tile));
  OK(MPI_Type_commit(&tile));
  OK(MPI_File_set_view(file, piece * rank(), MPI_CHAR, tile, "native", MPI_INFO_NULL));
  OK(MPI_Type_free(&turn));
  OK(MPI_Type_free(&tile));
}

/// What a file holds once each rank has written its letter in that way.
inline std::string letters_in_turn(int piece, int turns) {
  std::string letters;
  for (int turn = 0; turn < turns * ranks(); ++turn) {
    letters.append(piece, static_cast<char>('a' + turn % ranks()));
  }
  return letters;
}

class TestFile {
 public:
  /// The file starts with `contents`, and goes when this object does.
  explicit TestFile(const std::string& contents = "", int mode = MPI_MODE_RDWR)
      : path(name_for_job("file")) {
    if (rank() == 0) {
      std::ofstream(path) << contents;
    }
    handle_ = open_file(path, mode | MPI_MODE_DELETE_ON_CLOSE);
  }
  TestFile(const TestFile&) = delete;
  ~TestFile() {
    OK(MPI_File_close(&handle_));
    EXPECT_NE(access(path.c_str(), F_OK), 0);
    OK(MPI_Barrier(MPI_COMM_WORLD));
  }

  operator MPI_File() const { return handle_; }

  /// Collective.
  std::string contents() const { return contents_of(path); }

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
