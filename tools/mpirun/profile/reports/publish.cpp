// The end of a profiled job: the screen, and the files that were asked for.
#include "profile/reports/publish.hpp"

#include <filesystem>

#include "command/command.hpp"
#include "profile/findings/wording.hpp"
#include "profile/reports/json.hpp"
#include "profile/reports/page.hpp"
#include "profile/reports/screen.hpp"
#include "profile/reports/trace.hpp"

namespace weft::mpirun {
namespace {

struct ReportFile {
  std::string path;
  void (*write)(std::span<const JudgedJob> jobs, WholeFile& file);
};

std::vector<ReportFile> files_of(const ProfileOutput& output) {
  std::vector<ReportFile> files;
  if (!output.prefix.empty()) {
    files.push_back({output.prefix + ".json", write_json});
    files.push_back({output.prefix + ".html", write_page});
  }
  if (!output.trace_file.empty()) {
    files.push_back({output.trace_file, write_trace});
  }
  return files;
}

std::filesystem::path in_full(const std::string& path) {
  std::error_code error;
  const auto full =
      std::filesystem::weakly_canonical(std::filesystem::absolute(path, error), error);
  return error ? std::filesystem::path(path) : full;
}

}  // namespace

void check_writable(const ProfileOutput& output) {
  if (output.prefix.ends_with('/')) {
    give_up(failed, "the profile's prefix '{0}' names only a folder; try '{0}profile'",
            printable(output.prefix));
  }
  for (const ReportFile& file : files_of(output)) {
    WholeFile::check(file.path);
    if (file.write != write_trace && !output.trace_file.empty() &&
        in_full(file.path) == in_full(output.trace_file)) {
      give_up(failed, "the profile and the trace cannot both be written to '{}'",
              printable(file.path));
    }
  }
}

Publication publish_profile(std::span<const JobProfile> jobs, const ProfileOutput& output) {
  std::vector<JudgedJob> judged(jobs.begin(), jobs.end());
  if (judged.empty()) {
    judged.emplace_back(JobProfile());
  }
  Names written;
  Names notes;
  for (const ReportFile& report : files_of(output)) {
    try {
      WholeFile file(report.path);
      report.write(judged, file);
      file.finish();
      written.push_back(printable(report.path, 84));
    } catch (const Failure& failure) {
      notes.emplace_back(failure.what());
    }
  }
  const bool files_are_whole = notes.empty();
  if (!written.empty()) {
    notes.insert(notes.begin(), joined(written));
  }
  return {screen_of(judged, notes), files_are_whole};
}

}  // namespace weft::mpirun
