// From tallies to words.
#include "coverage.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace weft::selftest {
namespace {

std::string with_reason(const Tally& tally, std::string_view what) {
  return fmt::format("'{}' {}{}{}", tally.name.view(), what, tally.has_reason ? ": " : "",
                     tally.reason.view());
}

/// Follows the entries that lead to this one, back to the first that never succeeded.
Gap explain_gap(const Page& page, const Tally& tally) {
  const std::string entry(tally.name.view());
  if (tally.needless) {
    return {entry, Gap::Cause::needless, std::string(tally.reason.view())};
  }
  if (tally.failed > 0) {
    return {entry, Gap::Cause::other, with_reason(tally, "failed"), true};
  }
  if (tally.declined > 0) {
    return {entry, Gap::Cause::declined,
            with_reason(tally, tally.served > 0 ? "declined" : "declined every time"), true};
  }
  const auto* before = std::ranges::find(page.tallies, tally.after.view(),
                                         [](const Tally& each) { return each.name.view(); });
  if (before == page.tallies.end() || !before->offered || before->served > 0) {
    return {entry, Gap::Cause::other, "it was never called, or never had room"};
  }
  const Gap earlier = explain_gap(page, *before);
  return {entry, earlier.cause, earlier.why};
}

}  // namespace

Coverage coverage_of(const Page& page) {
  Coverage coverage;
  for (const Tally& tally : page.tallies) {
    if (tally.offered && tally.served > 0) {
      coverage.reached.emplace_back(tally.name.view());
    } else if (tally.offered) {
      coverage.gaps.push_back(explain_gap(page, tally));
    }
  }
  return coverage;
}

std::optional<Gap> find_failed_start(const Page& page) {
  for (const Tally& tally : page.tallies) {
    if (tally.name.view().starts_with("component.") && tally.declined + tally.failed > 0) {
      return explain_gap(page, tally);
    }
  }
  return std::nullopt;
}

std::optional<Gap> find_total_refusal(const Page& page) {
  for (const Tally& tally : page.tallies) {
    if (tally.vital && tally.served == 0 && tally.declined > 0) {
      return explain_gap(page, tally);
    }
  }
  return std::nullopt;
}

std::vector<std::string> take_unfinished(Page& page) {
  std::vector<std::string> lines;
  for (Tally& tally : page.tallies) {
    if (tally.inside.exchange(0) > 0) {
      lines.push_back(fmt::format("a rank was in {}'s '{}'", page.title(), tally.name.view()));
    }
    if (tally.owed.exchange(0) > 0) {
      lines.push_back(fmt::format("{}'s '{}' had answered WEFT_PENDING, and not ended",
                                  page.title(), tally.name.view()));
    }
  }
  return lines;
}

}  // namespace weft::selftest
