// The profile as JSON. docs/profiling.md has the format, in which a field may only be added.
#include "profile/reports/json.hpp"

#include "profile/findings/wording.hpp"
#include "profile/reports/json_text.hpp"

namespace weft::mpirun {
namespace {

constexpr int json_format_version = 1;

void write_sums(JsonStream& json, const CallSums& sums) {
  json.field("count", sums.count);
  json.field("bytes", sums.bytes);
  json.field("seconds", sums.seconds);
  json.field("in_vain", sums.in_vain);
  json.field("seconds_before", sums.computed_before + sums.between_polls);
}

void write_site(JsonStream& json, const CallSite* site) {
  if (site == nullptr) {
    json.literal("null");
    return;
  }
  json.object([&] {
    json.field("text", site_in_words(*site, 200));
    json.field("function", site->function);
    json.field("file", site->file);
    json.field("line", site->line);
    json.field("module", site->module);
    json.field("offset", site->offset);
  });
}

void write_origin(JsonStream& json, const JobSummary& job, std::optional<int> origin,
                  const std::string& prefix) {
  json.key(prefix + "call").literal(origin ? json_string(job.origins[*origin].call) : "null");
  write_site(json.key(prefix + "site"), origin ? job.origins[*origin].site : nullptr);
}

void write_finding(JsonStream& json, const JobSummary& job, const Finding& finding) {
  json.field("kind", finding.kind);
  json.field("text", finding.text);
  json.field("detail", finding.detail);
  json.key("ranks").array_of(finding.ranks);
  write_origin(json, job, finding.origin, "");
  json.field("share", finding.share);
  json.key("late_ranks").array_of(finding.late_ranks);
  write_origin(json, job, finding.late_origin, "late_");
  json.field("late_seconds", finding.late_seconds);
}

void write_calls(JsonStream& json, const JobSummary& job, const RankSummary& rank) {
  std::map<std::string_view, CallSums> by_call;
  for (const auto& [origin, sums] : rank.sums) {
    by_call[job.origins[origin].call].add(sums);
  }
  json.key("calls").object([&] {
    for (const auto& call : by_call) {
      json.key(json_string(call.first)).object([&] { write_sums(json, call.second); });
    }
  });
  json.key("sites").objects(rank.sums, [&](const auto& entry) {
    write_origin(json, job, entry.first, "");
    write_sums(json, entry.second);
  });
}

void write_traffic(JsonStream& json, const RankProfile& rank) {
  json.key("flows").objects(rank.flows, [&](const Flow& flow) {
    json.key("to").literal(flow.to < 0 ? "null" : std::to_string(flow.to));
    json.field("messages", flow.messages);
    json.field("bytes", flow.bytes);
  });
  json.key("sizes").array([&] {
    for (std::size_t index = 0; index < rank.sizes.size(); ++index) {
      if (rank.sizes[index] > 0) {
        json.object([&] {
          json.field("least_bytes", least_bytes_of(index));
          json.field("most_bytes", index == 0 ? 0 : 2 * least_bytes_of(index) - 1);
          json.field("messages", rank.sizes[index]);
        });
      }
    }
  });
  json.key("transports").objects(rank.transports, [&](const TransportUse& use) {
    json.field("name", use.name);
    json.field("peers", use.peers);
    json.field("frames", use.frames);
    json.field("bytes", use.bytes);
  });
}

/// A missing rank has the same fields, with nothing in them.
void write_rank(JsonStream& json, const JobSummary& job, int number) {
  const RankProfile nothing;
  const RankSummary& rank = job.ranks[number];
  const RankProfile& profile = job.has(number) ? *rank.profile : nothing;
  json.field("rank", number);
  json.field("state", !job.has(number)    ? "missing"
                      : profile.finalized ? "finalized"
                      : profile.died      ? "dead"
                                          : "cut_short");
  json.field("host", profile.host);
  json.field("program", profile.program);
  json.field("started", profile.started);
  json.field("seconds", profile.seconds);
  json.field("mpi_seconds", profile.mpi_seconds);
  json.field("threads", profile.threads);
  write_calls(json, job, rank);
  write_traffic(json, profile);
}

void write_job(JsonStream& json, const JudgedJob& judged) {
  const JobSummary& job = judged.summary;
  json.field("job", job.number);
  json.field("size", job.ranks.size());
  json.field("seconds", job.seconds);
  json.on_new_line().key("findings").array([&] {
    for (const Finding& finding : judged.findings) {
      json.on_new_line().object([&] { write_finding(json, job, finding); });
    }
  });
  json.on_new_line().key("ranks").array([&] {
    for (int rank = 0; rank < std::ssize(job.ranks); ++rank) {
      json.on_new_line().object([&] { write_rank(json, job, rank); });
    }
  });
}

}  // namespace

void write_json(std::span<const JudgedJob> jobs, WholeFile& file) {
  JsonStream json(file);
  json.object([&] {
    json.field("format", "weft-profile");
    json.field("version", json_format_version);
    write_job(json, jobs.front());
    json.on_new_line().key("spawned").objects(jobs.subspan(1),
                                              [&](const JudgedJob& job) { write_job(json, job); });
  });
  file.write("\n");
}

}  // namespace weft::mpirun
