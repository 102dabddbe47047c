// An aggregator's side of a gathered write: filling its windows from parcels, one after another.
#pragma once

#include <memory>
#include <vector>

#include "file.hpp"
#include "sender.hpp"

namespace weft::posix {

class Collector {
 public:
  /// Takes the memory for its windows. `own` is this rank's sender.
  Collector(const File& file, const Domains& domains, Sender& own, bool& news);

  void expect(std::vector<Source> sources);
  /// Takes the parcels that have come. Returns true once a window is full, or none is left.
  bool advance();
  bool has_window() const { return window_.end != 0; }
  /// Writes exactly the bytes that somebody gave. It makes system calls, and calls no service.
  void write_window(const Settings& settings) const;
  void drop_window() { window_ = {}; }
  /// Null unless a parcel has failed to come. Its source was then dropped, and the others were not.
  std::exception_ptr failure() const { return failure_; }

 private:
  enum class Awaited { nothing, label, data };

  bool ask_next_source();
  std::byte* direct_place() const;
  void place(const Label& label, const std::byte* data);
  void queue(Source source);

  const File& file_;
  const Domains& domains_;
  Sender& own_;
  bool& news_;
  Transfers receives_;
  Transfers receipts_;
  /// A heap, by the start of each one's next window and then by rank.
  std::vector<Source> sources_;
  int source_ = 0;
  Awaited awaited_ = Awaited::nothing;
  Span window_;
  std::exception_ptr failure_;

  std::unique_ptr<Label> label_;
  /// One allocation, which the C library is likelier to keep for the next write than three.
  std::unique_ptr<std::byte[]> memory_;
  std::byte* bytes_;
  /// Says of each byte whether it was given.
  std::byte* mask_;
  std::byte* packed_;
};

}  // namespace weft::posix
