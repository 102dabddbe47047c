// The lines that are printed for one component, and its outcome.
#include "trial.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <map>
#include <memory>
#include <utility>

#include "coverage.hpp"

namespace weft::selftest {
namespace {

using Words = std::vector<std::string>;

void print_list(std::string_view label, const Words& words) {
  constexpr std::size_t width = 100;
  std::string line = fmt::format("  {:<14}", label);
  for (const std::string& word : words) {
    if (line.size() + 1 + word.size() > width) {
      fmt::print("{}\n", std::exchange(line, std::string(16, ' ')));
    }
    line += ' ' + word;
  }
  fmt::print("{}\n", line);
}

const char* label_of(const Gap& gap) {
  if (!gap.was_called) {
    return gap.cause == Gap::Cause::needless ? "not needed:" : "NOT REACHED:";
  }
  return gap.cause == Gap::Cause::declined ? "only declined:" : "ONLY FAILED:";
}

/// Gaps with one label and one explanation share a line.
void print_coverage(const Coverage& coverage) {
  print_list("reached:", coverage.reached);
  std::map<std::pair<std::string, std::string>, Words> lines;
  for (const Gap& gap : coverage.gaps) {
    lines[{label_of(gap), gap.was_called ? "" : gap.why}].push_back(gap.entry);
  }
  for (auto& [heading, entries] : lines) {
    const auto& [label, why] = heading;
    if (!why.empty()) {
      entries.push_back('(' + why + ')');
    }
    print_list(label, entries);
  }
}

Words gaps_of(const Coverage& coverage, Gap::Cause cause) {
  Words entries;
  for (const Gap& gap : coverage.gaps) {
    if (gap.cause == cause) {
      entries.push_back(gap.entry);
    }
  }
  return entries;
}

Outcome judge_coverage(const Coverage& coverage, bool all_checks_ran) {
  using enum Outcome::Kind;
  const Words missed = gaps_of(coverage, Gap::Cause::other);
  const Words turned_down = gaps_of(coverage, Gap::Cause::declined);
  const std::size_t reached = coverage.reached.size();
  if (reached == 0) {
    return {failed, "the ranks never called it"};
  }
  if (!all_checks_ran) {
    return {passed, fmt::format("the chosen checks reached {} of {} entries", reached,
                                reached + missed.size() + turned_down.size())};
  }
  if (!missed.empty()) {
    return {failed, fmt::format("never succeeded: {}", fmt::join(missed, " "))};
  }
  if (!turned_down.empty()) {
    return {passed_in_part,
            fmt::format("it declined the work of: {}", fmt::join(turned_down, " "))};
  }
  return {passed, fmt::format("all {} entries were reached", reached)};
}

/// Another component stood in, if there was one.
Outcome judge_refusal(const Gap& refusal, const Subject& subject) {
  const bool excused = refusal.cause == Gap::Cause::declined && !subject.asked_for;
  fmt::print("  {}\n", refusal.why);
  return {excused ? Outcome::Kind::not_tested : Outcome::Kind::failed, refusal.why};
}

Outcome report_coverage(const Page& page, const Subject& subject,
                        std::span<const Check* const> checks) {
  if (const auto refusal = find_total_refusal(page)) {
    return judge_refusal(*refusal, subject);
  }
  const Coverage coverage = coverage_of(page);
  print_coverage(coverage);
  const auto all = std::ranges::count(all_checks(), subject.framework, &Check::framework);
  return judge_coverage(coverage, all == std::ssize(checks));
}

void print_check(const Check& check, Jobs::Ending ending, std::chrono::duration<double> time) {
  constexpr std::array verdicts{"ok", "FAILED", "FAILED (hung)", "spoiled"};
  fmt::print("  {:<14} {:<14} {:>5.2f} s  {}\n", check.name, verdicts[static_cast<int>(ending)],
             time.count(), check.subject);
  std::fflush(stdout);
}

void tell_unfinished(Ledger& ledger, bool has_hung) {
  for (Page& page : ledger.pages) {
    for (const std::string& line : take_unfinished(page)) {
      if (has_hung) {
        fmt::print(stderr, "weft_selftest: when the job was stopped, {}\n", line);
      }
    }
  }
}

}  // namespace

Outcome try_subject(Jobs& jobs, const Subject& subject, std::span<const Check* const> checks,
                    Faults& faults) {
  using enum Outcome::Kind;
  Ledger& ledger = jobs.ledger();
  Page* page = ledger.subject == Ledger::no_subject ? nullptr : &ledger.pages[ledger.subject];
  if (page != nullptr) {
    // What it did while it served the checks of others does not count.
    std::construct_at(&page->tallies);
  }
  fmt::print("{} ({})\n", subject.title(), subject.origin);
  std::fflush(stdout);
  Words failures;
  Words skipped;
  std::string spoiling;
  for (const Check* check : checks) {
    if (const std::string obstacle = jobs.obstacle_to(*check); !obstacle.empty()) {
      fmt::print("  {:<14} {:<24} {}\n", check->name, "skipped", obstacle);
      std::fflush(stdout);
      skipped.emplace_back(check->name);
      continue;
    }
    const auto start = std::chrono::steady_clock::now();
    const Jobs::Ending ending = jobs.run(*check);
    const auto time = std::chrono::steady_clock::now() - start;
    tell_unfinished(ledger, ending == Jobs::Ending::hung);
    if (const auto refusal = page != nullptr ? find_failed_start(*page) : std::nullopt) {
      return judge_refusal(*refusal, subject);
    }
    print_check(*check, ending, time);
    if (ending == Jobs::Ending::hung) {
      return {hung, fmt::format("the check '{}' hung", check->name)};
    }
    if (ending == Jobs::Ending::failed) {
      failures.emplace_back(check->name);
    } else if (ending == Jobs::Ending::spoiled) {
      faults.try_emplace(jobs.culprit(), fmt::format("it spoiled the check '{}' of {}", check->name,
                                                     subject.title()));
      spoiling = fmt::format("{} spoiled its checks", ledger.pages[jobs.culprit()].title());
    }
  }
  if (failures.empty() && !spoiling.empty()) {
    return {not_tested, spoiling};
  }
  const std::string omission = fmt::format("skipped: {}", fmt::join(skipped, " "));
  if (skipped.size() == checks.size()) {
    return {not_tested, omission};
  }
  Outcome outcome = page != nullptr ? report_coverage(*page, subject, checks)
                                    : Outcome{passed, "its services work"};
  if (!failures.empty()) {
    return {failed, fmt::format("failed checks: {}", fmt::join(failures, " "))};
  }
  outcome.remark += skipped.empty() ? "" : "; " + omission;
  return outcome;
}

}  // namespace weft::selftest
