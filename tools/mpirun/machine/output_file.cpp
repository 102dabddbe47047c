// A file that takes the output of one rank, or of several.
#include "machine/output_file.hpp"

#include <sys/stat.h>

#include <filesystem>

#include "machine/streams.hpp"

namespace weft::mpirun {
namespace {

constexpr int for_appending = O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOCTTY;
constexpr mode_t as_umask_allows = 0666;

}  // namespace

OutputFile::OutputFile(std::string path, bool stays_open)
    : path_(std::move(path)), stays_open_(stays_open), own_stream_(own_stream_to(path_)) {
  if (own_stream_) {
    return;
  }
  // The reader of a named pipe would take a close for the end. To open one waits for that reader,
  // which is left to the output thread.
  if (struct stat facts{}; stat(path_.c_str(), &facts) == 0 && S_ISFIFO(facts.st_mode)) {
    stays_open_ = true;
    return;
  }
  std::error_code error;
  if (const auto folder = std::filesystem::path(path_).parent_path(); !folder.empty()) {
    std::filesystem::create_directories(folder, error);
  }
  descriptor_ = Descriptor(open(path_.c_str(), for_appending | O_TRUNC, as_umask_allows));
  if (!descriptor_) {
    creation_error_ = error ? error.value() : errno;
  } else if (!stays_open_) {
    descriptor_ = {};
  }
}

bool OutputFile::append(std::string_view bytes) {
  if (creation_error_ != 0) {
    errno = creation_error_;
    return false;
  }
  if (!descriptor_) {
    descriptor_ = Descriptor(open(path_.c_str(), for_appending, as_umask_allows));
  }
  return descriptor_ && write_all(descriptor_.get(), bytes) && (stays_open_ || close());
}

bool OutputFile::close() {
  return !descriptor_ || ::close(descriptor_.release()) == 0;
}

}  // namespace weft::mpirun
