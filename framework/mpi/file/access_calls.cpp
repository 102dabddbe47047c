// The calls that read and write. A nonblocking one does its work alone, so it waits for no other
// rank.
#include "calls/file.hpp"
#include "mpi/base/status.hpp"
#include "mpi/file/nonblocking.hpp"
#include "mpi/file/split.hpp"

namespace weft {
namespace {

using enum Company;
using Kind = Start::Kind;

constexpr Direction reading = Direction::read;
constexpr Direction writing = Direction::write;

void report_moved(Count bytes, MPI_Status* status) {
  report_outcome({.bytes = bytes}, status);
}

void begin_split(File& file, Direction direction, Start start, const Buffer& memory) {
  if (file.split) {
    fail(MPI_ERR_IO, "a split collective on '{}' has begun and not yet ended", file.path);
  }
  const Concerning concerning(file, Concern::all_ranks);
  auto split = std::make_unique<SplitAccess>(file, direction, start, memory);
  split->begin();
  file.split = std::move(split);
}

void end_split(File& file, MPI_Status* status) {
  if (!file.split) {
    fail(MPI_ERR_IO, "no split collective on '{}' has begun", file.path);
  }
  const Concerning concerning(file, Concern::all_ranks);
  report_moved(std::exchange(file.split, nullptr)->end(), status);
}

}  // namespace

namespace calls {

void file_read(File& fh, const Buffer& buf, MPI_Status* status) {
  report_moved(access(fh, reading, alone, {Kind::own_pointer}, buf), status);
}

void file_read_all(File& fh, const Buffer& buf, MPI_Status* status) {
  report_moved(access(fh, reading, collective, {Kind::own_pointer}, buf), status);
}

void file_iread(File& fh, const Buffer& buf, MPI_Request& request) {
  request = start_access(fh, reading, {Kind::own_pointer}, buf);
}

void file_read_all_begin(File& fh, const Buffer& buf) {
  begin_split(fh, reading, {Kind::own_pointer}, buf);
}

void file_read_at(File& fh, Count offset, const Buffer& buf, MPI_Status* status) {
  report_moved(access(fh, reading, alone, {Kind::given, offset}, buf), status);
}

void file_read_at_all(File& fh, Count offset, const Buffer& buf, MPI_Status* status) {
  report_moved(access(fh, reading, collective, {Kind::given, offset}, buf), status);
}

void file_iread_at(File& fh, Count offset, const Buffer& buf, MPI_Request& request) {
  request = start_access(fh, reading, {Kind::given, offset}, buf);
}

void file_read_at_all_begin(File& fh, Count offset, const Buffer& buf) {
  begin_split(fh, reading, {Kind::given, offset}, buf);
}

void file_read_shared(File& fh, const Buffer& buf, MPI_Status* status) {
  report_moved(access(fh, reading, alone, {Kind::shared_pointer}, buf), status);
}

void file_iread_shared(File& fh, const Buffer& buf, MPI_Request& request) {
  request = start_access(fh, reading, {Kind::shared_pointer}, buf);
}

void file_read_ordered(File& fh, const Buffer& buf, MPI_Status* status) {
  report_moved(access(fh, reading, collective, {Kind::rank_order}, buf), status);
}

void file_read_ordered_begin(File& fh, const Buffer& buf) {
  begin_split(fh, reading, {Kind::rank_order}, buf);
}

void file_read_all_end(File& fh, void* /*buf*/, MPI_Status* status) {
  end_split(fh, status);
}

void file_write(File& fh, const Buffer& buf, MPI_Status* status) {
  report_moved(access(fh, writing, alone, {Kind::own_pointer}, buf), status);
}

void file_write_all(File& fh, const Buffer& buf, MPI_Status* status) {
  report_moved(access(fh, writing, collective, {Kind::own_pointer}, buf), status);
}

void file_iwrite(File& fh, const Buffer& buf, MPI_Request& request) {
  request = start_access(fh, writing, {Kind::own_pointer}, buf);
}

void file_write_all_begin(File& fh, const Buffer& buf) {
  begin_split(fh, writing, {Kind::own_pointer}, buf);
}

void file_write_at(File& fh, Count offset, const Buffer& buf, MPI_Status* status) {
  report_moved(access(fh, writing, alone, {Kind::given, offset}, buf), status);
}

void file_write_at_all(File& fh, Count offset, const Buffer& buf, MPI_Status* status) {
  report_moved(access(fh, writing, collective, {Kind::given, offset}, buf), status);
}

void file_iwrite_at(File& fh, Count offset, const Buffer& buf, MPI_Request& request) {
  request = start_access(fh, writing, {Kind::given, offset}, buf);
}

void file_write_at_all_begin(File& fh, Count offset, const Buffer& buf) {
  begin_split(fh, writing, {Kind::given, offset}, buf);
}

void file_write_shared(File& fh, const Buffer& buf, MPI_Status* status) {
  report_moved(access(fh, writing, alone, {Kind::shared_pointer}, buf), status);
}

void file_iwrite_shared(File& fh, const Buffer& buf, MPI_Request& request) {
  request = start_access(fh, writing, {Kind::shared_pointer}, buf);
}

void file_write_ordered(File& fh, const Buffer& buf, MPI_Status* status) {
  report_moved(access(fh, writing, collective, {Kind::rank_order}, buf), status);
}

void file_write_ordered_begin(File& fh, const Buffer& buf) {
  begin_split(fh, writing, {Kind::rank_order}, buf);
}

void file_write_all_end(File& fh, const void* /*buf*/, MPI_Status* status) {
  end_split(fh, status);
}

}  // namespace calls
}  // namespace weft
