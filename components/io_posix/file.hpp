// An open file, and the system calls on it. Any of them may take long, so they are all made within
// `run_blocking` or by the worker, and several threads may be in them at once.
#pragma once

#include <weft/io.h>

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <weft/descriptor.hpp>

#include "mailbox.hpp"
#include "mapping.hpp"
#include "names.hpp"
#include "pieces.hpp"
#include "settings.hpp"
#include "worker.hpp"

struct weft_io_file {};

namespace weft::posix {

/// The process's limit on the size of a file.
std::uint64_t own_size_limit();

struct File : weft_io_file {
  /// Returns the bytes read, which are fewer only at the end of the file.
  std::int64_t read(std::int64_t offset, Bytes data) const;
  void write(std::int64_t offset, Bytes data) const;
  void sync() const;
  std::int64_t size() const;
  void resize(std::int64_t new_size) const;
  void reserve(std::int64_t new_size) const;
  /// Fails where the system would send SIGXFSZ.
  void require_room(std::uint64_t size, const char* doing) const;

  weft_communicator* communicator = nullptr;
  /// In the communicator, for threads that can call no service.
  int rank = 0;
  int ranks = 1;
  Settings settings;
  std::string path;
  Descriptor descriptor;
  mutable Mapper mapper;
  /// For this rank. Another may be on the server.
  bool on_nfs = false;
  /// On the rank that will delete the file when it closes.
  std::optional<FolderEntry> entry;
  Mailbox mailbox;
  /// Held for an atomic access. The system's locks do not part the threads of one descriptor.
  std::mutex atomic_access;
  /// It is read again whenever it seems to matter.
  mutable std::atomic<std::uint64_t> size_limit = own_size_limit();
  /// From the first access that overlaps.
  std::unique_ptr<Worker> worker;
};

}  // namespace weft::posix
