// weft_selftest: its command line, the order of its work, and its summary.
#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <csignal>

#include "trial.hpp"

namespace weft::selftest {
namespace {

struct Options {
  JobOptions jobs;
  std::vector<std::string> only;  ///< Checks and frameworks.
  bool strict = false;
  std::string ledger_path;  ///< Set in a rank.
};

std::vector<const Check*> chosen_checks(const Options& options, std::string_view framework) {
  const auto is_named = [&](std::string_view name) {
    return std::ranges::count(options.only, name) > 0;
  };
  std::vector<const Check*> chosen;
  for (const Check& check : all_checks()) {
    if (check.framework == framework &&
        (options.only.empty() || is_named(framework) || is_named(check.name))) {
      chosen.push_back(&check);
    }
  }
  return chosen;
}

/// Gives each component a page, so that it is watched in the checks of others too.
void write_pages(Ledger& ledger, const std::vector<Subject>& subjects) {
  if (subjects.size() > ledger.pages.size()) {
    throw std::runtime_error(fmt::format(
        "there are more than {} components; leave some out with --mca", ledger.pages.size()));
  }
  for (std::size_t index = 0; index < subjects.size(); ++index) {
    ledger.pages[index].framework.set(subjects[index].framework);
    ledger.pages[index].name.set(subjects[index].name);
  }
}

/// `outcomes` has the index of each subject as its key. Returns the exit status.
int print_summary(const std::vector<Subject>& subjects, const std::map<int, Outcome>& outcomes,
                  bool strict) {
  using enum Outcome::Kind;
  constexpr std::array verdicts{"passed", "passed in part", "not tested", "FAILED", "FAILED"};
  bool all_passed = true;
  fmt::print("\nSummary\n");
  for (const auto& [index, outcome] : outcomes) {
    all_passed = all_passed && (strict ? outcome.kind == passed : outcome.kind < failed);
    fmt::print("{:<16} {:<14} {}\n", subjects[index].title(),
               verdicts[static_cast<int>(outcome.kind)], outcome.remark);
  }
  return all_passed ? 0 : 1;
}

int run_checks(const Options& options) {
  using enum Outcome::Kind;
  std::vector<Subject> subjects = find_subjects(options.jobs.parameters);
  Jobs jobs(options.jobs);
  write_pages(jobs.ledger(), subjects);
  subjects.push_back({std::string(core_framework), "", "its services to components"});
  std::map<int, Outcome> outcomes;
  Faults faults;
  bool has_hung = false;
  for (const Subject& subject : subjects) {
    const std::vector<const Check*> checks = chosen_checks(options, subject.framework);
    if (checks.empty()) {
      jobs.has_network = jobs.has_network || subject.is_network;
      continue;
    }
    const auto index = static_cast<int>(&subject - subjects.data());
    jobs.ledger().subject = subject.name.empty() ? Ledger::no_subject : index;
    // What makes one check hang would most likely make the next hang too.
    const Outcome outcome = !subject.failure.empty() ? Outcome{failed, subject.failure}
                            : has_hung               ? Outcome{not_tested, "an earlier check hung"}
                                                     : try_subject(jobs, subject, checks, faults);
    jobs.has_network = jobs.has_network || (subject.is_network && outcome.kind < not_tested);
    has_hung = has_hung || outcome.kind == hung;
    outcomes.emplace(index, outcome);
  }
  if (outcomes.empty()) {
    throw std::runtime_error("the parameters leave no component for these checks");
  }
  for (const auto& [index, fault] : faults) {
    if (!outcomes.contains(index) || outcomes.at(index).kind < failed) {
      outcomes.insert_or_assign(index, Outcome{failed, fault});
    }
  }
  return print_summary(subjects, outcomes, options.strict);
}

std::vector<std::string> frameworks_and_checks() {
  std::vector<std::string> names;
  for (const Check& check : all_checks()) {
    if (std::ranges::count(names, check.framework) == 0) {
      names.emplace_back(check.framework);
    }
    names.emplace_back(check.name);
  }
  return names;
}

int run(int count, char** words) {
  Options options;
  std::vector<std::pair<std::string, std::string>> parameters;
  std::string folder;
  CLI::App app("Checks the selected components against what they promise.", "weft_selftest");
  app.add_option("--mca", parameters, "Set a parameter, as for mpirun")->type_name("NAME VALUE");
  app.add_option("-n,--np", options.jobs.ranks, "The number of ranks")
      ->check(CLI::Range(2, 1024))
      ->capture_default_str();
  app.add_option("--only", options.only, "Run only these checks, or those of these frameworks")
      ->check(CLI::IsMember(frameworks_and_checks()));
  app.add_option("--folder", folder, "Where to test files; the default is TMPDIR or /tmp")
      ->check(CLI::ExistingDirectory);
  app.add_flag("--strict", options.strict, "Fail also if a component declines part of its work");
  app.add_option("--timeout", options.jobs.timeout,
                 "The seconds after which a check counts as hung")
      ->check(CLI::PositiveNumber)
      ->capture_default_str();
  app.add_option("--as-rank", options.ledger_path)->group("");
  // mpirun's options work with one dash too.
  std::vector<std::string> reversed(std::reverse_iterator(words + count),
                                    std::reverse_iterator(words + 1));
  std::replace(reversed.begin(), reversed.end(), std::string("-mca"), std::string("--mca"));
  try {
    app.parse(reversed);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  for (const Check& check : all_checks()) {
    if (!options.ledger_path.empty() && options.only.at(0) == check.name) {
      return run_as_rank(check, options.ledger_path);
    }
  }
  for (const auto& [name, value] : parameters) {
    options.jobs.parameters.push_back({name, value});
  }
  options.jobs.folder = folder.empty() ? std::filesystem::temp_directory_path().string() : folder;
  return run_checks(options);
}

}  // namespace
}  // namespace weft::selftest

int main(int count, char** words) {
  try {
    return weft::selftest::run(count, words);
  } catch (const weft::selftest::Interrupted& interrupted) {
    std::signal(interrupted.signal, SIG_DFL);
    return std::raise(interrupted.signal);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "weft_selftest: %s\n", error.what());
    return 2;
  }
}
