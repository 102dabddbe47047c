// Opening a file with the io of highest priority that takes it, and closing it.
#include "mpi/file/file.hpp"

#include <weft/agreement.hpp>

#include "mca/framework.hpp"
#include "mca/report.hpp"
#include "mpi/collective/internal.hpp"
#include "runtime/progress/set_up.hpp"
#include "support/immortal.hpp"

namespace weft {
namespace {

struct NullFile : ErrorTarget {
  const Counted* origin() const override { return nullptr; }
  NullFile() {
    retain();
    error_handler = &ErrorHandler::from(MPI_ERRORS_RETURN);
  }
  void* handle_value() const override { return MPI_FILE_NULL; }
};

int io_mode(int mode, const weft_io& io) {
  const auto when = [&](int bits, int result) { return (mode & bits) != 0 ? result : 0; };
  return when(MPI_MODE_RDONLY | MPI_MODE_RDWR, WEFT_IO_READ) |
         when(MPI_MODE_WRONLY | MPI_MODE_RDWR, WEFT_IO_WRITE) |
         when(MPI_MODE_CREATE, WEFT_IO_CREATE) | when(MPI_MODE_EXCL, WEFT_IO_EXCLUSIVE) |
         when(MPI_MODE_DELETE_ON_CLOSE, io.close_and_remove != nullptr ? WEFT_IO_TEMPORARY : 0);
}

std::filesystem::path working_folder() {
  std::error_code ignored;
  return std::filesystem::current_path(ignored);
}

/// What `path` meant in `folder`. One such as "ufs:/data" is absolute too.
std::string path_from(const std::filesystem::path& folder, const std::string& path) {
  const bool still_good = folder == working_folder() || path.find(":/") != std::string::npos;
  return still_good ? path : (folder / path).string();
}

/// Offers something to each io in turn, until one does not decline.
template <class Offer>
const Candidate& offer_to_each_io(Offer offer) {
  std::string reasons;
  for (Candidate& candidate : load_candidates("io")) {
    if (open_component(candidate)) {
      if (check(offer(candidate.table<weft_io>())) != WEFT_DECLINED) {
        return candidate;
      }
      reasons += fmt::format("{} declined: {}; ", candidate.name, host->report->reason());
    }
  }
  fail(MPI_ERR_UNSUPPORTED_OPERATION, "this call needs a component of the io framework: {}{}",
       reasons, refusals("io"));
}

}  // namespace

File::File(Ref<Communicator> communicator, std::string file_path, int file_mode)
    : path(std::move(file_path)),
      mode(file_mode),
      view(make_ref<View>(0, Datatype::byte(), Datatype::byte(), Representation::named("native"),
                          View::Use::writing)),
      folder_(working_folder()),
      communicator_(std::move(communicator)) {
  error_handler = null_target().error_handler;
  choose_io();
  try {
    shared_pointer.open(*communicator_);
    if (has_mode(MPI_MODE_APPEND)) {
      pointer.move_to(size());
      shared_pointer.move_to([&] { return pointer.offset(); });
    }
  } catch (const Error&) {
    io_.close(state_);
    throw;
  }
}

void File::choose_io() {
  const Candidate& chosen = offer_to_each_io([&](const weft_io& io) {
    io_ = io;
    return io.open(communicator_.get(), path.c_str(), io_mode(mode, io), &state_);
  });
  if (communicator_->rank() == 0 && explaining()) {
    explain(fmt::format("io {} (priority {}) serves '{}'", chosen.name, chosen.priority, path));
  }
}

ErrorTarget& File::null_target() {
  static Immortal<NullFile> target;
  return *target;
}

MPI_File publish(const Ref<File>& file) {
  file->handle_ = file_handles.add(file.get());
  file->retain();
  return file->handle_;
}

Ref<File> File::withdraw() {
  Ref<File> alive(this);
  file_handles.remove(handle_);
  release();
  return alive;
}

void File::close() {
  const Ref<File> alive = withdraw();
  shared_pointer.close();
  try {
    fail_together(communicator_.get(), [&] {
      has_mode(MPI_MODE_DELETE_ON_CLOSE) ? close_and_remove() : call<&weft_io::close>();
    });
  } catch (const Error& error) {
    fail_on(this, error.error_class(), error.what());
  }
}

void File::close_and_remove() {
  if (communicator_->rank() != 0) {
    const weft_status closed = io_.close(state_);
    barrier(*communicator_);
    check(closed);
    return;
  }
  barrier(*communicator_);
  if (io_.close_and_remove != nullptr) {
    call<&weft_io::close_and_remove>();
  } else {
    call<&weft_io::close>();
    check(io_.remove(path_from(folder_, path).c_str()));
  }
}

void File::abandon() {
  const Ref<File> alive = withdraw();
  if (io_.close(state_) != WEFT_OK) {
    warn(host->report->reason());
  }
}

void File::require_readable() const {
  if (has_mode(MPI_MODE_WRONLY)) {
    fail(MPI_ERR_ACCESS, "'{}' was opened with MPI_MODE_WRONLY", path);
  }
}

void File::require_writable() const {
  if (has_mode(MPI_MODE_RDONLY)) {
    fail(MPI_ERR_READ_ONLY, "'{}' was opened with MPI_MODE_RDONLY", path);
  }
}

void File::require_random_access() const {
  if (has_mode(MPI_MODE_SEQUENTIAL)) {
    fail(MPI_ERR_UNSUPPORTED_OPERATION,
         "'{}' was opened with MPI_MODE_SEQUENTIAL, which allows only the calls on the shared "
         "pointer",
         path);
  }
}

Count File::size() const {
  Count bytes = 0;
  call<&weft_io::get_size>(&bytes);
  return bytes;
}

void remove_file(const char* path) {
  offer_to_each_io([&](const weft_io& io) { return io.remove(path); });
}

void stop_files(const Counted* origin) {
  for (const MPI_File handle : file_handles.live()) {
    // Closing lets other threads in, which may close files of other origins.
    if (File* file = file_handles.find(handle); file != nullptr && file->origin() == origin) {
      file->abandon();
    }
  }
}

}  // namespace weft
