// Small pieces that lie close are read together with their gaps, and picked from that.
#include "reading.hpp"

#include <memory>

namespace weft::posix {
namespace {

/// Room for a window of the file, which grows when it must.
class Sieve {
 public:
  Sieve(const File& file, std::int64_t most) : file_(file), most_(most) {}

  std::int64_t read(const Cluster& cluster) {
    const Span span = cluster.span;
    if (const std::int64_t wanted = std::min(most_, span.end - span.begin); wanted > size_) {
      window_ = std::make_unique_for_overwrite<std::byte[]>(wanted + line_size);
      size_ = wanted;
    }
    std::int64_t moved = 0;
    for (std::int64_t start = span.begin; start < span.end; start += size_) {
      // The system copies faster between addresses that are aligned alike.
      const std::size_t shift =
          (start - reinterpret_cast<std::uintptr_t>(window_.get())) % line_size;
      const Bytes window(&window_[shift], std::min(size_, span.end - start));
      const std::int64_t found = file_.read(start, window);
      const weft_io_access part = within(cluster.access, {start, start + found});
      for_each_piece(part, [=](std::int64_t offset, Bytes data) {
        copy_piece(data.data(), &window[offset - start], data.size());
        return true;
      });
      moved += std::ssize(data_of(part));
      if (found < std::ssize(window)) {
        break;
      }
    }
    return moved;
  }

 private:
  static constexpr std::size_t line_size = 64;

  const File& file_;
  std::int64_t most_;
  std::unique_ptr<std::byte[]> window_;
  std::int64_t size_ = 0;
};

}  // namespace

std::int64_t read_pieces(const File& file, const weft_io_access& access, const Settings& settings) {
  const auto joins = [limit = settings.small_piece](std::int64_t gap, std::int64_t size) {
    return gap + size < limit;
  };
  Sieve sieve(file, settings.window);
  std::int64_t moved = 0;
  for_each_cluster(access, joins, [&](const Cluster& cluster) {
    const Bytes data = data_of(cluster.access);
    const std::int64_t found =
        cluster.pieces == 1 ? file.read(cluster.span.begin, data) : sieve.read(cluster);
    moved += found;
    return found == std::ssize(data);
  });
  return moved;
}

}  // namespace weft::posix
