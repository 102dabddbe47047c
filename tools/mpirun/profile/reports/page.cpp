// The data that the page's scripts draw. They put every name into the page as text.
#include "profile/reports/page.hpp"

#include <algorithm>

#include "page_text.hpp"
#include "profile/findings/wording.hpp"
#include "profile/reports/json_text.hpp"
#include "profile/reports/screen.hpp"

namespace weft::mpirun {
namespace {

/// Those that have a colour of their own in the chart of time.
std::vector<std::string_view> costliest_calls(const JobSummary& job) {
  constexpr std::size_t colours = 4;
  std::map<std::string_view, double> seconds;
  for (const Origin& origin : job.origins) {
    seconds[origin.call] += origin.sums.seconds;
  }
  std::vector<std::string_view> calls;
  calls.reserve(seconds.size());
  for (const auto& [call, sum] : seconds) {
    calls.push_back(call);
  }
  std::ranges::stable_sort(calls, std::greater(), [&](auto call) { return seconds[call]; });
  calls.resize(std::min(calls.size(), colours));
  return calls;
}

void write_times(JsonStream& json, const JobSummary& job) {
  const std::vector<std::string_view> named = costliest_calls(job);
  json.key("namedCalls").array([&] {
    for (const std::string_view call : named) {
      json.value(printable(call));
    }
  });
  json.key("ranks").array([&] {
    for (const RankSummary& rank : job.ranks) {
      if (rank.profile == nullptr) {
        json.literal("null");
        continue;
      }
      // The named calls, and then the others.
      std::vector<double> in_calls(named.size() + 1);
      double between_polls = 0;
      for (const auto& [origin, sums] : rank.sums) {
        const auto index = std::ranges::find(named, job.origins[origin].call) - named.begin();
        in_calls[index] += sums.seconds * rank.per_thread;
        between_polls += sums.between_polls * rank.per_thread;
      }
      json.on_new_line().object([&] {
        json.field("host", printable(rank.profile->host));
        json.field("finalized", rank.profile->finalized);
        json.field("computing", rank.computing);
        json.field("betweenPolls", between_polls);
        json.key("inCalls").array_of(in_calls);
      });
    }
  });
}

/// A row for each block of senders, with three numbers for each block that they sent to: how far
/// it is from the previous one, the messages and the bytes.
void write_flows(JsonStream& json, const JobSummary& job) {
  constexpr std::size_t most_blocks = 1024;
  const std::size_t size = job.ranks.size();
  const std::size_t block = std::max<std::size_t>(1, (size + most_blocks - 1) / most_blocks);
  std::uint64_t elsewhere = 0;
  json.field("ranksInBlock", block);
  json.key("flows").array([&] {
    for (std::size_t first = 0; first < size; first += block) {
      std::vector<Flow> row((size + block - 1) / block);
      for (const RankSummary& rank :
           std::span(job.ranks).subspan(first, std::min(block, size - first))) {
        for (const Flow& flow :
             rank.profile ? std::span(rank.profile->flows) : std::span<const Flow>()) {
          if (flow.to >= 0 && flow.to < std::ssize(job.ranks)) {
            row[flow.to / block].messages += flow.messages;
            row[flow.to / block].bytes += flow.bytes;
          } else {
            elsewhere += flow.messages;
          }
        }
      }
      json.on_new_line().array([&] {
        std::size_t previous = 0;
        for (std::size_t to = 0; to < row.size(); ++to) {
          if (row[to].messages > 0) {
            json.value(to - std::exchange(previous, to));
            json.value(row[to].messages);
            json.value(row[to].bytes);
          }
        }
      });
    }
  });
  json.field("messagesElsewhere", elsewhere);
}

void write_origins(JsonStream& json, const JobSummary& job) {
  json.on_new_line().key("origins").objects(job.origins, [&](const Origin& origin) {
    const CallSite* site = origin.site;
    json.on_new_line().field("call", printable(origin.call));
    json.field("site", site == nullptr ? "unknown" : site_in_words(*site, 200));
    json.field("function", site != nullptr && site->line > 0 ? printable(site->function) : "");
    json.field("path",
               site == nullptr ? "" : printable(site->line > 0 ? site->file : site->module, 1000));
    json.field("count", origin.sums.count);
    json.field("bytes", origin.sums.bytes);
    json.field("seconds", origin.sums.seconds);
    json.field("share", origin.share);
    json.field("ranks", origin.ranks);
    json.field("slowestRank", origin.slowest_rank);
    json.field("mostSeconds", origin.most_seconds);
  });
}

void write_page_job(JsonStream& json, const JudgedJob& judged) {
  const JobSummary& job = judged.summary;
  json.field("number", job.number);
  json.field("title", title_of(job));
  json.field("mpiShare", share_of(job.mpi_seconds, job.rank_seconds));
  json.key("findings").objects(judged.findings, [&](const Finding& finding) {
    json.field("kind", finding.kind);
    json.field("text", finding.text);
    json.field("detail", finding.detail);
    json.key("lateRanks").array_of(finding.late_ranks);
  });
  write_times(json, job);
  write_flows(json, job);
  json.key("sizes").array_of(job.sizes);
  json.key("transports").objects(job.transports, [&](const TransportUse& use) {
    json.field("name", printable(use.name));
    json.field("frames", use.frames);
    json.field("bytes", use.bytes);
  });
  write_origins(json, job);
}

}  // namespace

void write_page(std::span<const JudgedJob> jobs, WholeFile& file) {
  constexpr std::string_view marker = "JOBS_GO_HERE";
  const std::size_t place = page_text.find(marker);
  file.write(page_text.substr(0, place));
  JsonStream json(file);
  json.objects(jobs, [&](const JudgedJob& job) { write_page_job(json, job); });
  file.write(page_text.substr(place + marker.size()));
}

}  // namespace weft::mpirun
