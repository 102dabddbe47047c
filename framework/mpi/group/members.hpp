// A sequence of distinct processes, of this job or of several, kept as ranges of ranks.
#pragma once

#include <weft/services/peers.h>

#include <cstdint>
#include <optional>
#include <vector>
#include <weft/wire.hpp>

#include "support/ranges.hpp"

namespace weft {

struct ProcessRange {
  std::uint64_t job;
  StridedRange ranks;

  static ProcessRange of(weft_process_name name) {
    return {name.job, {static_cast<std::int64_t>(name.rank)}};
  }
  weft_process_name operator[](int index) const {
    return {job, static_cast<std::uint64_t>(ranks[index])};
  }
};

/// Every process cuts the same sequence into the same ranges.
class Members {
 public:
  Members() = default;
  explicit Members(ProcessRange range) { add(range); }

  void add(ProcessRange range);
  /// Adds those of `source` that have these indices.
  void add(const Members& source, const Ranges& indices);

  /// For another process, which reads them to the end of its reader.
  std::vector<std::byte> written() const;
  static Members read(WireReader reader);

  int size() const { return codes_.size(); }
  bool all_of_own_job() const { return other_jobs_.empty(); }
  bool operator==(const Members&) const = default;
  weft_process_name operator[](int index) const { return decode({codes_[index]})[0]; }
  std::optional<int> find(weft_process_name name) const;
  /// The indices of those that are in `other` too, or with `present` false, that are not.
  Ranges indices_in(const Members& other, bool present) const;

  /// Visits each ProcessRange, with the index of its first process.
  template <class Visit>
  void for_each(Visit visit) const {
    int start = 0;
    codes_.for_each([&](StridedRange codes) {
      visit(decode(codes), start);
      start += codes.count;
    });
  }

 private:
  /// A job that has no member here gets the code that it would have if it were added.
  StridedRange encode(ProcessRange range) const;
  ProcessRange decode(StridedRange codes) const;

  /// A code is a rank, with the number of its job in the upper half: 0 for this process's, and then
  /// `other_jobs_`. No stride is long enough to lead from one job to another.
  Ranges codes_;
  std::vector<std::uint64_t> other_jobs_;
};

}  // namespace weft
