// A file that takes the output of one rank, or of several.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <weft/descriptor.hpp>

namespace weft::mpirun {

/// Once it is made, only the output thread writes to it.
class OutputFile {
 public:
  /// Makes the file empty, and its folder if need be. Unless it `stays_open` it is opened for each
  /// write, so a job may have more files than we have descriptors. A file that is our own output
  /// or errors is left as it is.
  OutputFile(std::string path, bool stays_open);

  const std::string& path() const { return path_; }
  /// The errno for which it could not be made, or 0.
  int creation_error() const { return creation_error_; }
  /// Our descriptor 1 or 2, if that leads to this file. Its bytes must then go there.
  std::optional<int> own_stream() const { return own_stream_; }

  /// Both return false, with errno set, on failure. A file server may tell of one only at closing.
  bool append(std::string_view bytes);
  bool close();

 private:
  std::string path_;
  bool stays_open_;
  std::optional<int> own_stream_;
  int creation_error_ = 0;
  Descriptor descriptor_;
};

}  // namespace weft::mpirun
