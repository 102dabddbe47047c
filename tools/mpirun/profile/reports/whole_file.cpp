// A report's file, which appears whole or not at all.
#include "profile/reports/whole_file.hpp"

#include <sys/stat.h>

#include <filesystem>
#include <random>

#include "command/command.hpp"
#include "machine/streams.hpp"
#include "profile/findings/wording.hpp"

namespace weft::mpirun {
namespace {

/// The file need not exist. The caller has ruled out a loop.
std::filesystem::path behind_links(std::filesystem::path path) {
  while (true) {
    std::error_code is_no_link;
    const std::filesystem::path next = std::filesystem::read_symlink(path, is_no_link);
    if (is_no_link) {
      return path;
    }
    path = path.parent_path() / next;
  }
}

}  // namespace

WholeFile::WholeFile(std::string path) : path_(std::move(path)) {
  struct stat facts {};
  const bool exists = stat(path_.c_str(), &facts) == 0;
  if (!exists && errno != ENOENT) {
    refuse(system_reason());
  }
  if (exists && S_ISDIR(facts.st_mode)) {
    refuse("it is a folder");
  }
  if (const std::optional<int> stream = own_stream_to(path_)) {
    descriptor_ = Descriptor(fcntl(*stream, F_DUPFD_CLOEXEC, 3));
  } else if (exists && (!S_ISREG(facts.st_mode) || facts.st_nlink == 0)) {
    // A wait for a pipe's reader could not be interrupted, since mpirun blocks its signals.
    descriptor_ = Descriptor(open(path_.c_str(), O_WRONLY | O_NONBLOCK | O_CLOEXEC | O_NOCTTY));
  } else if (!exists || access(path_.c_str(), W_OK) == 0) {
    start_draft();
    if (exists) {
      fchmod(descriptor_.get(), facts.st_mode & ACCESSPERMS);
    }
  }
  if (!descriptor_) {
    refuse(errno == ENXIO && S_ISFIFO(facts.st_mode) ? "nothing reads from this pipe"
                                                     : system_reason());
  }
}

WholeFile::~WholeFile() {
  if (!draft_.empty()) {
    unlink(draft_.c_str());
  }
}

void WholeFile::start_draft() {
  target_ = behind_links(path_);
  const std::filesystem::path folder = std::filesystem::path(target_).parent_path();
  const std::string draft = folder / fmt::format(".weft-{:08x}", std::random_device()());
  descriptor_ =
      Descriptor(open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE));
  if (!descriptor_) {
    const int error = errno;
    const std::string name = printable(folder.empty() ? "." : folder.native());
    std::error_code ignored;
    refuse(error == ENOENT && !std::filesystem::exists(folder, ignored)
               ? fmt::format("there is no folder '{}'", name)
               : fmt::format("no file can be made in '{}': {}", name, system_reason(error)));
  }
  draft_ = draft;
}

void WholeFile::write(std::string_view text) {
  constexpr std::size_t worth_a_call = 1 << 16;
  unwritten_ += text;
  if (unwritten_.size() >= worth_a_call) {
    flush();
  }
}

void WholeFile::flush() {
  if (!write_all(descriptor_.get(), unwritten_)) {
    refuse(system_reason());
  }
  unwritten_.clear();
}

void WholeFile::finish() {
  flush();
  // A file server may report a full disk only now.
  if (!draft_.empty() &&
      (close(descriptor_.release()) != 0 || rename(draft_.c_str(), target_.c_str()) != 0)) {
    refuse(system_reason());
  }
  draft_.clear();
}

void WholeFile::check(const std::string& path) {
  std::error_code ignored;
  if (!std::filesystem::is_fifo(path, ignored) || access(path.c_str(), W_OK) != 0) {
    const WholeFile trial(path);
  }
}

void WholeFile::refuse(const std::string& reason) const {
  give_up(failed, "cannot write '{}': {}", printable(path_), reason);
}

}  // namespace weft::mpirun
