// The ranks' calls as a timeline, in the JSON form of the Chrome trace format.
#include "profile/reports/trace.hpp"

#include <algorithm>
#include <cmath>

#include "profile/findings/wording.hpp"
#include "profile/reports/json_text.hpp"

namespace weft::mpirun {
namespace {

/// Ranks with few events leave their part of the limit to the others.
std::size_t most_events_of_a_rank(std::span<const JudgedJob> jobs) {
  std::vector<std::size_t> counts;
  for (const JudgedJob& job : jobs) {
    for (const int rank : job.summary.present) {
      counts.push_back(job.summary.ranks[rank].profile->events.size());
    }
  }
  std::ranges::sort(counts);
  std::size_t room = most_trace_events;
  for (std::size_t index = 0; index < counts.size(); ++index) {
    if (const std::size_t even_part = room / (counts.size() - index); counts[index] > even_part) {
      return even_part;
    }
    room -= counts[index];
  }
  return most_trace_events;
}

/// When each rank started, from the first one's start.
class Timeline {
 public:
  /// The ranks of a job leave MPI_Init together. So a host whose first rank seems to have started
  /// long before or after the job's has a wrong clock, and is moved.
  explicit Timeline(std::span<const JudgedJob> jobs) {
    constexpr double wrong_clock_seconds = 1;
    std::optional<double> first;
    for (const JudgedJob& job : jobs) {
      std::optional<double> job_start;
      for (const int number : job.summary.present) {
        const RankProfile& rank = *job.summary.ranks[number].profile;
        const double apart = rank.started - job_start.value_or(rank.started);
        clock_errors_.try_emplace(rank.host, std::abs(apart) > wrong_clock_seconds ? apart : 0);
        const double start = start_of(rank);
        job_start = job_start.value_or(start);
        first = std::min(first.value_or(start), start);
      }
    }
    zero_ = first.value_or(0);
  }

  double start_of(const RankProfile& rank) const {
    return rank.started - clock_errors_.at(rank.host) - zero_;
  }

 private:
  std::map<std::string_view, double> clock_errors_;
  double zero_ = 0;
};

std::int64_t in_nanoseconds(double seconds) {
  return seconds > 0 && seconds < 1e9 ? std::llround(seconds * 1e9) : 0;
}

/// The format counts microseconds.
std::string in_microseconds(std::int64_t nanoseconds) {
  return fmt::format("{}.{:03}", nanoseconds / 1000, nanoseconds % 1000);
}

/// Writes one rank as one process.
class RankTrack {
 public:
  /// Viewers take process and thread 0 for the kernel's idle task, and a thread's number to be
  /// unique in the whole trace. So both are drawn from `last_number`.
  RankTrack(JsonStream& json, const RankProfile& rank, double start, int& last_number)
      : json_(json),
        rank_(rank),
        start_(start),
        last_number_(last_number),
        process_(++last_number) {}

  void write(const std::string& name, std::size_t most_events) {
    describe("process_name", process_, "name", name);
    describe("process_sort_index", process_, "sort_index", process_);
    const std::span events(rank_.events);
    const std::size_t kept = std::min(events.size(), most_events);
    const std::span first = events.first(kept / 2);
    for (const TraceEvent& event : first) {
      write_event(event);
    }
    if (const std::uint64_t left_out = rank_.events_left_out + events.size() - kept) {
      mark_gap(first.empty() ? 0 : first.back().start + first.back().seconds, left_out);
    }
    for (const TraceEvent& event : events.last(kept - first.size())) {
      write_event(event);
    }
  }

 private:
  void describe(std::string_view what, int thread, std::string_view key, const auto& value) {
    json_.on_new_line().object([&] {
      json_.field("ph", "M");
      json_.field("name", what);
      json_.field("pid", process_);
      json_.field("tid", thread);
      json_.key("args").object([&] { json_.field(key, value); });
    });
  }

  int number_of(std::uint32_t thread) {
    const auto [entry, is_new] = threads_.try_emplace(thread);
    if (is_new) {
      entry->second = thread == 0 ? process_ : ++last_number_;
      describe("thread_name", entry->second, "name", fmt::format("thread {}", thread));
      describe("thread_sort_index", entry->second, "sort_index", thread);
    }
    return entry->second;
  }

  /// The fields that all of a tally's events share, up to the value of their bytes.
  const std::string& fields_of(std::uint32_t index) {
    const auto [entry, is_new] = shared_fields_.try_emplace(index);
    if (is_new) {
      const Tally& tally = rank_.tallies[index];
      std::string& fields = entry->second;
      fields = fmt::format(R"("name":{},"args":{{)", json_string(printable(tally.call, 60)));
      if (tally.site >= 0 && tally.site < std::ssize(rank_.sites)) {
        fields +=
            fmt::format(R"("site":{},)", json_string(site_in_words(rank_.sites[tally.site], 60)));
      }
      fields += tally.peer >= 0 ? fmt::format(R"("peer":{},)", tally.peer) : "";
      fields += tally.in_vain ? R"("in_vain":true,"bytes":)" : R"("bytes":)";
    }
    return entry->second;
  }

  void write_event(const TraceEvent& event) {
    if (event.tally >= rank_.tallies.size()) {
      return;
    }
    const int thread = number_of(event.thread);
    // Both ends are rounded alike, so that calls that touch do not come to overlap.
    const std::int64_t start = in_nanoseconds(start_ + event.start);
    const std::int64_t end = std::max(start, in_nanoseconds(start_ + event.start + event.seconds));
    json_.on_new_line().literal(fmt::format(
        R"({{"ph":"X","cat":"mpi","pid":{},"tid":{},"ts":{},"dur":{},{}{}}}}})", process_, thread,
        in_microseconds(start), in_microseconds(end - start), fields_of(event.tally), event.bytes));
  }

  void mark_gap(double when, std::uint64_t calls) {
    json_.on_new_line().object([&] {
      json_.field("ph", "i");
      json_.field("s", "p");
      json_.field("name", counted(calls, "call") + " left out");
      json_.field("pid", process_);
      json_.field("tid", process_);
      json_.key("ts").literal(in_microseconds(in_nanoseconds(start_ + when)));
      json_.key("args").object([&] { json_.field("calls", calls); });
    });
  }

  JsonStream& json_;
  const RankProfile& rank_;
  double start_;
  int& last_number_;
  int process_;
  std::map<std::uint32_t, int> threads_;
  std::map<std::uint32_t, std::string> shared_fields_;
};

}  // namespace

void write_trace(std::span<const JudgedJob> jobs, WholeFile& file) {
  const std::size_t most_events = most_events_of_a_rank(jobs);
  const Timeline timeline(jobs);
  JsonStream json(file);
  int last_number = 0;
  json.object([&] {
    json.key("traceEvents").array([&] {
      for (const JudgedJob& job : jobs) {
        for (const int number : job.summary.present) {
          const RankProfile& rank = *job.summary.ranks[number].profile;
          RankTrack(json, rank, timeline.start_of(rank), last_number)
              .write(fmt::format("rank {}{} on {}", number, job.summary.label(),
                                 printable(rank.host, 60)),
                     most_events);
        }
      }
    });
    json.on_new_line().field("displayTimeUnit", "ns");
  });
  file.write("\n");
}

}  // namespace weft::mpirun
