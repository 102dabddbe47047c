// Opening and closing a file, and the rules of its mode.
#include "mpi/file/file.hpp"

#include <weft/agreement.hpp>

#include "mca/report.hpp"
#include "mca/settings.hpp"
#include "mpi/collective/internal.hpp"
#include "mpi/file/split.hpp"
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

int io_mode(int mode) {
  const auto when = [&](int bits, int result) { return (mode & bits) != 0 ? result : 0; };
  return when(MPI_MODE_RDONLY | MPI_MODE_RDWR, WEFT_IO_READ) |
         when(MPI_MODE_WRONLY | MPI_MODE_RDWR, WEFT_IO_WRITE) |
         when(MPI_MODE_CREATE, WEFT_IO_CREATE) | when(MPI_MODE_EXCL, WEFT_IO_EXCLUSIVE) |
         when(MPI_MODE_DELETE_ON_CLOSE, WEFT_IO_TEMPORARY);
}

}  // namespace

File::File(Ref<Communicator> communicator, std::string file_path, int file_mode, Hints& hints)
    : path(std::move(file_path)),
      mode(file_mode),
      view(make_ref<View>(0, Datatype::byte(), Datatype::byte(), Representation::named("native"),
                          View::Use::writing, 1)),
      communicator_(std::move(communicator)) {
  error_handler = null_target().error_handler;
  try {
    served_ = open_with_io(communicator_, path.c_str(), io_mode(mode), hints);
    hints_ = hints.taken;
    shared_pointer.open(*communicator_);
    if (check(ask<&weft_io::allow_streams>()) == WEFT_OK) {
      stage_limit_ = integer_setting("mpi_file_stage");
    }
    if (has_mode(MPI_MODE_APPEND)) {
      pointer.move_to(size());
      shared_pointer.move_to([&] { return pointer.offset(); });
    }
  } catch (const Error& error) {
    if (is_setback(error.error_class())) {
      shared_pointer.stand_in(*communicator_);
    }
    if (served_ != nullptr) {
      shared_pointer.abandon();
      ask<&weft_io::close>();
    }
    throw;
  }
}

File::~File() = default;

ObjectRecord record_of_file(std::string_view path, const Communicator& communicator) {
  constexpr std::size_t longest = 124;
  const std::string name = path.size() <= longest
                               ? std::string(path)
                               : "..." + std::string(path.substr(path.size() - longest));
  return {.kind = ObjectRecord::Kind::file,
          .id = communicator.context(),
          .ranks = communicator.size(),
          .name = std::string_view(name)};
}

ObjectRecord File::record() const {
  return record_of_file(path, *communicator_);
}

ProcessRecord File::record_of_source(int rank) const {
  return communicator_->record_of_source(rank);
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

void File::withdraw() {
  file_handles.remove(handle_);
  release();
  pending.await_delivery();
  split.reset();
}

void File::close() {
  const Ref<File> alive(this);
  const Concerning concerning(*this, Concern::all_ranks);
  withdraw();
  const bool is_temporary = has_mode(MPI_MODE_DELETE_ON_CLOSE);
  const std::string lasting_path = is_temporary ? lasting_path_of(served_) : "";
  try {
    meet_and_close();
  } catch (const Error& error) {
    if (is_temporary && is_setback(error.error_class())) {
      remove_if_heir(lasting_path);
    }
    fail_on(this, error.error_class(), error.what());
  }
}

void File::meet_and_close() {
  try {
    // It also keeps this rank's io open for as long as another rank may need it.
    shared_pointer.close();
  } catch (const Error&) {
    shared_pointer.abandon();
    close_alone(has_mode(MPI_MODE_DELETE_ON_CLOSE) && communicator_->rank() == 0);
    throw;
  }
  fail_together(communicator_.get(), [&] {
    has_mode(MPI_MODE_DELETE_ON_CLOSE) ? close_and_remove() : call<&weft_io::close>();
  });
}

void File::close_and_remove() {
  if (communicator_->rank() != 0) {
    const weft_status closed = ask<&weft_io::close>();
    barrier(*communicator_);
    check(closed);
    return;
  }
  try {
    barrier(*communicator_);
  } catch (const Error&) {
    close_alone(true);
    throw;
  }
  call<&weft_io::close_and_remove>();
}

void File::close_alone(bool removing) {
  if ((removing ? ask<&weft_io::close_and_remove>() : ask<&weft_io::close>()) != WEFT_OK) {
    warn(host->report->reason());
  }
}

void File::remove_if_heir(const std::string& lasting_path) const {
  int heir = 0;
  while (communicator_->peer(heir).failure() != nullptr) {
    ++heir;
  }
  if (heir != 0 && heir == communicator_->rank()) {
    Hints none(nullptr);
    // Rank 0 may have got so far.
    guarded([&] { remove_with_io(lasting_path.c_str(), none); });
  }
}

void File::abandon() {
  const Ref<File> alive(this);
  withdraw();
  shared_pointer.abandon();
  close_alone(false);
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
  pending.await_io();
  Count bytes = 0;
  call<&weft_io::get_size>(&bytes);
  return bytes;
}

void File::set_hints(const Info* info) {
  const Ref<File> held(this);
  Hints hints(info, hints_);
  call<&weft_io::set_hints>(&hints);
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
