// An open file: its mode, this rank's view and pointers, and the io that serves it.
#pragma once

#include <memory>
#include <weft/plugin.hpp>

#include "mpi/file/components.hpp"
#include "mpi/file/own_pointer.hpp"
#include "mpi/file/pending.hpp"
#include "mpi/file/shared_pointer.hpp"
#include "mpi/file/view.hpp"
#include "p2p/waiting/wait.hpp"

namespace weft {

class SplitAccess;

class File : public ErrorTarget {
 public:
  /// Collective over `communicator`, which is the file's alone. Chooses the io.
  File(Ref<Communicator> communicator, std::string file_path, int file_mode, Hints& hints);
  ~File() override;

  static File& from(MPI_File handle, const char* argument = nullptr);
  /// What stands behind MPI_FILE_NULL in the calls on error handlers.
  static ErrorTarget& null_target();

  void* handle_value() const override { return handle_; }
  const Counted* origin() const override { return communicator_->origin(); }
  ObjectRecord record() const override;
  ProcessRecord record_of_source(int rank) const override;
  /// Collective. Gives back the handle, even if it fails.
  void close();
  /// At the end of MPI, for a file that the program has left open.
  void abandon();

  Communicator& communicator() const { return *communicator_; }
  bool has_mode(int bit) const { return (mode & bit) != 0; }
  /// Fail if the mode forbids it.
  void require_readable() const;
  void require_writable() const;
  void require_random_access() const;
  /// Up to this, a buffer's bytes are staged whole, and a view's pieces are listed.
  Count stage_limit() const { return stage_limit_; }
  /// Waits for the pending accesses first.
  Count size() const;

  /// Collective. `info` may be null.
  void set_hints(const Info* info);
  /// The hints that its io has taken.
  const Info& hints() const { return *hints_; }

  const void* any_entry() const { return any_entry_of(served_); }
  /// Calls an entry of the io.
  template <auto entry, class... Arguments>
  weft_status ask(Arguments... arguments) const {
    return (any_io.*entry)(served_, arguments...);
  }
  /// The same, and throws if it fails.
  template <auto entry, class... Arguments>
  void call(Arguments... arguments) const {
    check(ask<entry>(arguments...));
  }

  const std::string path;
  const int mode;
  /// An access holds on to the view that it began with, as it lets other threads in.
  Ref<View> view;
  OwnPointer pointer;
  SharedPointer shared_pointer;
  PendingAccesses pending;
  bool atomic = false;
  /// From its beginning until its end is called.
  std::unique_ptr<SplitAccess> split;

 private:
  friend MPI_File publish(const Ref<File>& file);

  /// These two are collective, and close this rank's io even if they fail. In the second, rank 0
  /// closes last.
  void meet_and_close();
  void close_and_remove();
  /// A failure is only a warning.
  void close_alone(bool removing);
  /// If rank 0 is known to be dead, the first living rank deletes the file in its place.
  void remove_if_heir(const std::string& lasting_path) const;
  /// Gives back the handle, and waits for the pending accesses. The caller holds a Ref.
  void withdraw();

  Ref<Communicator> communicator_;
  weft_io_file* served_ = nullptr;
  Ref<Info> hints_;
  Count stage_limit_ = INT64_MAX;
  MPI_File handle_ = MPI_FILE_NULL;
};

inline constinit HandleTable<File, MPI_File> file_handles{HandleKind::file};

inline File& File::from(MPI_File handle, const char* argument) {
  return find_or_fail(file_handles, HandleKind::file, handle, argument);
}

/// Of the file at `path`, for those ranks. A long path loses its start.
ObjectRecord record_of_file(std::string_view path, const Communicator& communicator);

MPI_File publish(const Ref<File>& file);
/// Closes the files of that origin which the program did not close.
void stop_files(const Counted* origin);

}  // namespace weft
