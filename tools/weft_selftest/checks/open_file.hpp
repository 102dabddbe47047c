// The file that a check of an io works on.
#pragma once

#include <filesystem>
#include <fstream>
#include <string>

#include "checks/checks.hpp"

namespace weft::selftest {

/// A file of this check's in the folder. It starts as `content`, and all ranks have it open.
class File {
 public:
  explicit File(const Bytes& content, int mode = MPI_MODE_RDWR, MPI_Info hints = MPI_INFO_NULL) {
    if (rank == 0) {
      std::ofstream(path(), std::ios::binary)
          .write(reinterpret_cast<const char*>(content.data()), std::ssize(content));
    }
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_File_open(MPI_COMM_WORLD, path().c_str(), mode, hints, &handle);
  }

  /// Opens it as it is.
  File() {
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_File_open(MPI_COMM_WORLD, path().c_str(), MPI_MODE_RDWR, MPI_INFO_NULL, &handle);
  }

  static std::string path() { return fmt::format("{}/file", ledger->folder.view()); }

  /// Makes every rank's writes visible to all.
  void settle() const {
    MPI_File_sync(handle);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_File_sync(handle);
  }

  Bytes close() {
    MPI_File_close(&handle);
    MPI_Barrier(MPI_COMM_WORLD);
    std::ifstream stream(path(), std::ios::binary);
    Bytes content(std::filesystem::file_size(path()));
    stream.read(reinterpret_cast<char*>(content.data()), std::ssize(content));
    MPI_Barrier(MPI_COMM_WORLD);
    return content;
  }

  MPI_File handle = MPI_FILE_NULL;
};

}  // namespace weft::selftest
