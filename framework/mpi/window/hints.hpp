// The hints that a window understands.
#pragma once

#include <cstddef>
#include <string>

#include "mpi/info/info.hpp"

namespace weft {

/// Unknown keys, and values that make no sense, are left out without a word: hints are advice.
class WindowHints {
 public:
  /// `given` may be null.
  explicit WindowHints(const Info* given);

  /// Takes those of `given` that may change during a window's life.
  void change(const Info* given);
  void set_osc(const std::string& name);
  const Info& in_use() const { return *values_; }

  std::size_t alignment() const;
  bool noncontiguous() const;
  std::int64_t update_granularity() const;

 private:
  Ref<Info> values_ = make_ref<Info>();
};

}  // namespace weft
