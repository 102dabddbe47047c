// Filling the gaps from a read would undo other processes' writes. So close pieces are stored into
// a shared mapping, and whatever that cannot serve takes a system call for each piece.
#include "writing.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <utility>
#include <weft/error.hpp>

#include "bus_errors.hpp"
#include "failure.hpp"

namespace weft::posix {
namespace {

/// Fewer system calls cost less than getting ready to store.
constexpr std::int64_t fewest_mapped_pieces = 4;
/// A gap is mapped along if it is no longer than this, or than the piece after it.
constexpr std::int64_t short_gap = 16 << 10;
/// From this length on, it pays to make the faults cheaper beforehand.
constexpr std::int64_t long_span = 64 << 10;

void write_one_by_one(const File& file, const weft_io_access& access) {
  for_each_piece(access, [&](std::int64_t offset, Bytes data) {
    file.write(offset, data);
    return true;
  });
}

bool has_holes_before(const File& file, std::int64_t end) {
  struct stat facts {};
  return fstat(file.descriptor.get(), &facts) == 0 &&
         facts.st_blocks * S_BLKSIZE < std::max(end, facts.st_size);
}

/// Makes the file reach the cluster's end, or answers false. It takes a call that writes even if
/// the file is long enough: that sets its time, and waits for any other process that has just made
/// it longer, and has yet to zero what follows the old end.
bool make_room(const File& file, const Cluster& cluster) {
  const auto [begin, end] = cluster.span;
  if (std::cmp_greater(end, file.size_limit = own_size_limit())) {
    return false;
  }
  if (end - begin >= long_span && file.mapper.gains_from_reserving() &&
      has_holes_before(file, end)) {
    if (TEMP_FAILURE_RETRY(fallocate(file.descriptor.get(), 0, begin, end - begin)) == 0) {
      return true;
    }
    if (errno != EOPNOTSUPP) {
      return false;
    }
  }
  file.write(end - 1, data_of(cluster.access).last(1));
  return true;
}

void store_pieces(const Mapping& mapping, const weft_io_access& access) {
  std::byte* const base = mapping.bytes().data();
  const std::int64_t start = mapping.start();
  for_each_piece(access, [=](std::int64_t offset, Bytes data) {
    copy_piece(base + (offset - start), data.data(), data.size());
    return true;
  });
}

/// Stores what lies within `span`, which one mapping holds. Each rank starts at a place of its own
/// and wraps round, so that those that interleave do not fight for the same pages and cache lines.
bool store_span(const File& file, const weft_io_access& access, Span span) {
  const std::shared_ptr<const Mapping> mapping = file.mapper.at(span.begin);
  if (mapping == nullptr) {
    return false;
  }
  const std::int64_t middle = span.begin + (span.end - span.begin) * file.rank / file.ranks;
  const auto stores = [&] {
    for (const Span part : {Span{middle, span.end}, Span{span.begin, middle}}) {
      if (part.end - part.begin >= long_span / 2) {
        file.mapper.read_ahead_from(part.begin);
      }
      store_pieces(*mapping, within(access, part));
    }
  };
  return survive_bus_errors(mapping->bytes(), std::cref(stores));
}

/// If this answers false, some of the pieces may have been stored.
bool write_mapped(const File& file, const Cluster& cluster) {
  if (!file.mapper.serves(file.descriptor.get()) || !make_room(file, cluster)) {
    return false;
  }
  bool stored = true;
  for (std::int64_t begin = cluster.span.begin; stored && begin < cluster.span.end;) {
    const std::int64_t end =
        std::min(cluster.span.end, (begin / Mapping::size + 1) * Mapping::size);
    stored = store_span(file, cluster.access, {std::exchange(begin, end), end});
  }
  // Stores just beyond the end of a file are lost with no fault.
  if (const std::int64_t size = file.size(); size < cluster.span.end) {
    fail(WEFT_ERR_IO, "cannot write to '{}': it was cut to {} bytes during a write up to byte {}",
         file.path, size, cluster.span.end);
  }
  return stored;
}

}  // namespace

void write_pieces(const File& file, const weft_io_access& access, const Settings& settings) {
  if (access.view->type->dense != 0 || settings.mapped_piece == 0) {
    write_one_by_one(file, access);
    return;
  }
  const auto joins = [limit = settings.mapped_piece](std::int64_t gap, std::int64_t size) {
    return size < limit && gap <= std::max(short_gap, size);
  };
  for_each_cluster(access, joins, [&](const Cluster& cluster) {
    // A fault has no reason, but the system call for the same piece gives one.
    if (cluster.pieces < fewest_mapped_pieces || !write_mapped(file, cluster)) {
      write_one_by_one(file, cluster.access);
    }
    return true;
  });
}

}  // namespace weft::posix
