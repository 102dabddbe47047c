// Between the names of processes and their codes.
#include "mpi/group/members.hpp"

#include <algorithm>
#include <climits>

#include "runtime/launcher/job.hpp"

namespace weft {
namespace {

constexpr std::int64_t codes_per_job = std::int64_t{1} << 32;

}  // namespace

StridedRange Members::encode(ProcessRange range) const {
  if (range.job != job().self.job) {
    range.ranks.first +=
        (std::ranges::find(other_jobs_, range.job) - other_jobs_.begin() + 1) * codes_per_job;
  }
  return range.ranks;
}

ProcessRange Members::decode(StridedRange codes) const {
  const std::int64_t number = codes.first / codes_per_job;
  codes.first %= codes_per_job;
  return {number == 0 ? job().self.job : other_jobs_[number - 1], codes};
}

void Members::add(ProcessRange range) {
  const StridedRange codes = encode(range);
  if (codes.first / codes_per_job > std::ssize(other_jobs_)) {
    other_jobs_.push_back(range.job);
  }
  codes_.add(codes);
}

void Members::add(const Members& source, const Ranges& indices) {
  indices.for_each([&](StridedRange some) {
    source.codes_.for_each(some, [&](StridedRange codes) { add(source.decode(codes)); });
  });
}

std::optional<int> Members::find(weft_process_name name) const {
  return codes_.find(encode(ProcessRange::of(name)).first);
}

Ranges Members::indices_in(const Members& other, bool present) const {
  Ranges found;
  for_each([&](ProcessRange range, int start) {
    other.codes_.select(other.encode(range), present, start, found);
  });
  return found;
}

std::vector<std::byte> Members::written() const {
  WireWriter writer;
  for_each([&](ProcessRange processes, int /*start*/) {
    const auto& [first, count, stride] = processes.ranks;
    writer.value(processes.job).value(static_cast<int>(first)).value(count).value(stride);
  });
  return writer.take();
}

Members Members::read(WireReader reader) {
  Members members;
  while (!reader.at_end()) {
    const auto their_job = reader.value<std::uint64_t>();
    const StridedRange ranks{reader.value<int>(), reader.value<int>(), reader.value<int>()};
    if (ranks.count < 1 || ranks.stride == 0 || ranks.lowest() < 0 || ranks.highest() > INT_MAX) {
      fail(WEFT_ERR_OTHER, "a peer runs another version of Weft; use one version everywhere");
    }
    members.add({their_job, ranks});
  }
  return members;
}

}  // namespace weft
