// The profile as one screen of text, whatever the number of ranks.
#include "profile/reports/screen.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "profile/findings/wording.hpp"

namespace weft::mpirun {
namespace {

constexpr std::size_t screen_columns = 100;
constexpr std::size_t screen_lines = 40;
/// In the table of calls, the least for a function's name and the most for a site.
constexpr std::size_t name_columns = 24;
constexpr std::size_t site_columns = 33;

/// Breaks after a comma if one is near enough, so that a rank or a site stays beside its words.
void add_wrapped(Names& lines, std::string lead, std::string_view text) {
  const std::size_t room = screen_columns - lead.size();
  while (columns_of(text) > room) {
    std::size_t fits = room;
    while (columns_of(text.substr(0, fits + 1)) <= room) {
      ++fits;
    }
    const std::size_t comma = text.rfind(", ", fits - 1);
    const std::size_t end =
        comma != std::string_view::npos && comma > fits / 2 ? comma + 1 : text.rfind(' ', fits);
    if (end == std::string_view::npos) {
      break;
    }
    lines.push_back(lead + std::string(text.substr(0, end)));
    text.remove_prefix(end + 1);
    lead.assign(lead.size(), ' ');
  }
  lines.push_back(lead + std::string(text));
}

void add_topic(Names& lines, std::string_view topic, std::string_view text) {
  add_wrapped(lines, fmt::format("  {:<12}", topic), text);
}

void show_time(const JobSummary& job, Names& lines) {
  const double in_mpi = share_of(job.mpi_seconds, job.rank_seconds);
  const auto mean = [&](double sum) { return time_in_words(sum / job.present.size()); };
  double between_polls = 0;
  for (const int rank : job.present) {
    for (const auto& [origin, sums] : job.ranks[rank].sums) {
      between_polls += share_of(sums.between_polls * job.ranks[rank].per_thread, job.rank_seconds);
    }
  }
  add_topic(lines, "time",
            fmt::format("{} in MPI ({}{}), {} outside ({}){}", share_in_words(in_mpi),
                        mean(job.mpi_seconds), job.present.size() > 1 ? " a rank" : "",
                        share_in_words(1 - in_mpi), mean(job.rank_seconds - job.mpi_seconds),
                        between_polls < 0.01 ? ""
                                             : fmt::format(", including {} between polls",
                                                           share_in_words(between_polls))));
  if (job.present.size() > 1) {
    const auto computing = [&](int rank) { return job.ranks[rank].computing; };
    std::vector<int> order = job.present;
    std::ranges::stable_sort(order, {}, computing);
    add_topic(lines, "computing",
              fmt::format("least {} (rank {}), median {}, most {} (rank {})",
                          time_in_words(computing(order.front())), order.front(),
                          time_in_words(std::midpoint(computing(order[(order.size() - 1) / 2]),
                                                      computing(order[order.size() / 2]))),
                          time_in_words(computing(order.back())), order.back()));
  }
}

void show_messages(const JobSummary& job, Names& lines) {
  if (job.messages == 0) {
    add_topic(lines, "messages", "none, apart from collective calls");
    return;
  }
  add_topic(lines, "messages",
            fmt::format("{} with {} in all, {} on average", count_in_words(job.messages),
                        size_in_words(job.message_bytes),
                        size_in_words(job.message_bytes / job.messages)));
  // Each band ends before one of these classes.
  constexpr std::array<std::size_t, 5> band_ends = {7, 11, 17, 21, 65};
  Names bands;
  std::size_t first = 0;
  for (const std::size_t end : band_ends) {
    const std::uint64_t count = std::reduce(job.sizes.begin() + std::min(first, job.sizes.size()),
                                            job.sizes.begin() + std::min(end, job.sizes.size()));
    const std::string from = size_in_words(least_bytes_of(first));
    const std::string to = size_in_words(least_bytes_of(end));
    if (count > 0) {
      bands.push_back(fmt::format("{} {}", share_in_words(share_of(count, job.messages)),
                                  first == 0 ? "under " + to
                                  : end == band_ends.back()
                                      ? fmt::format("of {} or more", from)
                                      : fmt::format("of {} to {}", from, to)));
    }
    first = end;
  }
  add_topic(lines, "sizes", joined(bands));
}

void show_transports(const JobSummary& job, Names& lines) {
  Names used;
  for (const TransportUse& use : job.transports) {
    if (use.frames > 0 || use.bytes > 0) {
      used.push_back(fmt::format("{} ({} in {})", printable(use.name, 20), size_in_words(use.bytes),
                                 counted(use.frames, "frame")));
    }
  }
  add_topic(lines, "transports", used.empty() ? "none" : joined(used));
}

struct CallRow {
  std::string_view call;
  CallSums sums;
  /// Of the job's time.
  double share = 0;
  std::string site;
};

/// For each function a row for its sum, and then one for each origin. Both are in order of cost.
std::vector<std::vector<CallRow>> rows_by_call(const JobSummary& job) {
  std::map<std::string_view, std::vector<CallRow>> by_name;
  for (const Origin& origin : job.origins) {
    std::vector<CallRow>& rows = by_name.try_emplace(origin.call, 1).first->second;
    rows.push_back(
        {"", origin.sums, origin.share,
         origin.site == nullptr ? "unknown" : site_in_words(*origin.site, site_columns)});
    rows.front().call = origin.call;
    rows.front().sums.add(origin.sums);
    rows.front().share += origin.share;
  }
  std::vector<std::vector<CallRow>> calls;
  for (auto& [name, rows] : by_name) {
    std::ranges::stable_sort(rows.begin() + 1, rows.end(), std::greater(), &CallRow::share);
    rows.front().site = rows.size() == 2 ? rows.back().site : counted(rows.size() - 1, "site");
    calls.push_back(std::move(rows));
  }
  std::ranges::stable_sort(calls, std::greater(),
                           [](const std::vector<CallRow>& rows) { return rows.front().share; });
  return calls;
}

/// The least share for which a site has a row, so that all of them take no more than `room`.
double least_share_of_a_site(std::span<const std::vector<CallRow>> calls, std::size_t room) {
  std::vector<double> shares;
  for (const std::vector<CallRow>& rows : calls) {
    for (std::size_t index = 1; rows.size() > 2 && index < rows.size(); ++index) {
      shares.push_back(rows[index].share);
    }
  }
  std::ranges::sort(shares, std::greater());
  return shares.size() > room ? shares[room - 1] : 0;
}

/// Long names get the room that the sites leave.
std::size_t columns_for_names(std::span<const std::vector<CallRow>> calls) {
  std::size_t names = name_columns;
  std::size_t sites = std::string_view("100 functions").size();
  for (const std::vector<CallRow>& rows : calls) {
    for (const CallRow& row : rows) {
      names = std::max(names, columns_of(row.call));
      sites = std::max(sites, columns_of(row.site));
    }
  }
  return std::min(names, name_columns + site_columns - std::min(sites, site_columns));
}

void show_calls(const JobSummary& job, Names& lines) {
  constexpr std::size_t most_rows = 12;
  constexpr std::size_t most_calls = 6;
  constexpr std::string_view layout = "  {:<{}}{:>5}{:>10}{:>14}{:>10}  {}";
  const std::vector<std::vector<CallRow>> calls = rows_by_call(job);
  const std::span named(calls.data(), calls.size() > most_calls + 1 ? most_calls : calls.size());
  const std::size_t width = columns_for_names(named);
  const auto add_row = [&](const CallRow& row) {
    lines.push_back(fmt::format(
        layout, printable(row.call, width), width, share_in_words(row.share),
        time_in_words(row.sums.seconds / job.present.size()), count_in_words(row.sums.count),
        row.sums.bytes == 0 ? "" : size_in_words(row.sums.bytes), row.site));
  };
  std::size_t room = most_rows - std::min(calls.size(), most_calls + 1);
  const double least_share = least_share_of_a_site(named, room);
  lines.push_back(fmt::format(layout, "call", width, "run", "a rank", "count", "bytes", "site"));
  for (const std::vector<CallRow>& rows : named) {
    add_row(rows.front());
    for (const CallRow& site : std::span(rows).subspan(rows.size() > 2 ? 1 : 2)) {
      if (room > 0 && site.share >= least_share) {
        add_row(site);
        --room;
      }
    }
  }
  if (named.size() < calls.size()) {
    CallRow rest{.call = "the others", .site = counted(calls.size() - named.size(), "function")};
    for (const std::vector<CallRow>& rows : std::span(calls).subspan(named.size())) {
      rest.sums.add(rows.front().sums);
      rest.share += rows.front().share;
    }
    add_row(rest);
  }
}

void show_spawned(std::span<const JudgedJob> jobs, Names& lines) {
  constexpr std::size_t most_jobs = 2;
  for (const JudgedJob& job : jobs.first(std::min(jobs.size(), most_jobs))) {
    add_topic(
        lines, "spawned",
        fmt::format("job {}, {}, {} in MPI", job.summary.number, title_of(job.summary),
                    share_in_words(share_of(job.summary.mpi_seconds, job.summary.rank_seconds))));
  }
  if (jobs.size() > most_jobs) {
    add_topic(lines, "", fmt::format("and {} more", count_in_words(jobs.size() - most_jobs)));
  }
}

/// The first of each kind goes before any second, so that one cause does not crowd out another.
void show_findings(std::span<const JudgedJob> jobs, Names& lines) {
  constexpr std::size_t most_findings = 6;
  std::vector<const Finding*> all;
  for (const JudgedJob& job : jobs) {
    for (const Finding& finding : job.findings) {
      const bool adds_nothing =
          &job != jobs.data() && (finding.kind == "balanced" || finding.kind == "no_lines");
      if (!adds_nothing) {
        all.push_back(&finding);
      }
    }
  }
  std::vector<std::pair<int, std::size_t>> turns;
  std::map<std::string_view, int> earlier;
  for (std::size_t index = 0; index < all.size(); ++index) {
    turns.emplace_back(earlier[all[index]->kind]++, index);
  }
  std::ranges::sort(turns);
  std::map<std::size_t, Names> shown;
  std::size_t length = lines.size() + 1;
  for (const auto& [turn, index] : turns) {
    Names own;
    add_wrapped(own, "  * ", all[index]->text);
    if (!all[index]->detail.empty()) {
      add_wrapped(own, "      ", all[index]->detail);
    }
    if (shown.empty() || (shown.size() < most_findings && length + own.size() <= screen_lines)) {
      length += own.size();
      shown[index] = std::move(own);
    }
  }
  lines.push_back(shown.size() == all.size()
                      ? "  findings"
                      : fmt::format("  findings ({} of {}; --profile-output writes them all)",
                                    shown.size(), all.size()));
  for (const auto& [index, own] : shown) {
    lines.insert(lines.end(), own.begin(), own.end());
  }
}

}  // namespace

std::string title_of(const JobSummary& job) {
  if (job.present.empty()) {
    return counted(job.ranks.size(), "rank");
  }
  return fmt::format(
      "{}{}: {} on {}, {}{}", printable(job.programs.front(), 24),
      job.programs.size() > 1 ? fmt::format(" and {} more", job.programs.size() - 1) : "",
      counted(job.ranks.size(), "rank"), counted(job.hosts, "host"), time_in_words(job.seconds),
      job.cut_short.empty() ? "" : ", cut short");
}

std::string screen_of(std::span<const JudgedJob> jobs, const Names& notes) {
  Names lines;
  const bool is_empty = jobs.empty() || jobs.front().summary.present.empty();
  if (is_empty) {
    lines.emplace_back("weft: there is no profile: no rank got through MPI_Init");
  } else {
    const JobSummary& job = jobs.front().summary;
    lines.push_back("weft: profile of " + title_of(job));
    show_time(job, lines);
    show_messages(job, lines);
    show_transports(job, lines);
    show_spawned(jobs.subspan(1), lines);
  }
  for (const std::string& note : notes) {
    add_topic(lines, &note == notes.data() ? "files" : "", note);
  }
  if (!is_empty) {
    lines.emplace_back();
    show_calls(jobs.front().summary, lines);
    lines.emplace_back();
    show_findings(jobs, lines);
  }
  return joined(lines, "\n");
}

}  // namespace weft::mpirun
