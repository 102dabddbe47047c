// The buffers that the program has lent to one-sided operations, each with a checksum.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "data/layout.hpp"

namespace weft {

class Window;

class Loan {
 public:
  enum class Role : std::uint8_t { origin, compare, result };

  /// To the call in progress. A result ends the watch on any earlier one that shares bytes with it,
  /// since programs fetch what they do not need into one place.
  Loan(const Window& window, int rank, Role role, const weft_buffer& buffer);
  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;
  ~Loan() { end(); }

  /// Ends the job if the buffer has changed, unless it lies where another rank may have changed it.
  void check() const;

  /// Copies a result into its place, which counts as no change.
  static void deliver(const Buffer& from, const Buffer& to);

 private:
  static std::vector<Loan*> results_sharing(const Buffer& buffer);
  void end();

  const Window& window_;
  int rank_;
  Role role_;
  const char* call_;
  Buffer buffer_;
  Ref<const Layout> layout_;
  std::size_t checksum_;
  bool watched_ = true;
  /// Of a result: the starts of its runs.
  std::vector<std::intptr_t> runs_;
};

}  // namespace weft
