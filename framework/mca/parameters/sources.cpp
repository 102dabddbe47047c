// Gathers assignments from the command line, the environment and files, in order of strength.
#include "mca/parameters/sources.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdlib>
#include <map>

#include "mca/parameters/foreign.hpp"

namespace weft {
namespace {

constexpr std::string_view file_list_name = "mca_base_param_files";

std::string home_folder() {
  const char* home = std::getenv("HOME");
  return home == nullptr ? "" : home;
}

/// `path` as seen from `folder`, or from the current folder if that is empty.
std::string absolute_path(const std::string& path, const std::string& folder = "") {
  if (path.starts_with('/')) {
    return path;
  }
  if (path.starts_with("~/")) {
    return home_folder() + path.substr(1);
  }
  std::array<char, PATH_MAX> current{};
  if (folder.empty() && getcwd(current.data(), current.size()) == nullptr) {
    return path;
  }
  return (folder.empty() ? current.data() : folder) + '/' + path;
}

/// Makes the core's two lists of paths absolute, so that ranks which run in another folder find
/// what `mpirun` found. A path in a file counts from that file's folder.
void anchor_paths(Sources& sources) {
  for (Assignment& each : sources.assignments) {
    const bool files = each.name == file_list_name && trimmed(each.value) != "none";
    if (files || each.name == "mca_base_component_path") {
      const char separator = files ? ',' : ':';
      Names paths = list_items(each.value, separator);
      for (std::string& path : paths) {
        path = absolute_path(path, each.path.substr(0, each.path.rfind('/')));
      }
      each.value = joined(paths, {&separator, 1});
    }
  }
}

bool is_setting(std::string_view variable) {
  return variable.starts_with(variable_prefix) || is_foreign_variable(variable);
}

/// Adds Weft's variables and other libraries', in order of name so that every process ranks
/// synonyms alike.
void read_environment(const std::vector<NamedValue>& changes, Sources& sources) {
  std::map<std::string, std::string> variables;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (const std::size_t equals = text.find('=');
        is_setting(text) && equals != std::string_view::npos) {
      variables.emplace(text.substr(0, equals), text.substr(equals + 1));
    }
  }
  for (const NamedValue& change : changes) {
    variables[change.name] = change.value;
  }
  for (const auto& [name, value] : variables) {
    if (name.starts_with(variable_prefix)) {
      sources.assignments.push_back({name.substr(variable_prefix.size()), value});
    } else if (is_foreign_variable(name) && !trimmed(value).empty()) {
      sources.assignments.push_back({name, value, Source::foreign_variable});
    }
  }
}

/// An `mpirun` that a rank starts inherits variables which the outer one has already placed that
/// rank by, or spoken of.
void pass_over_outer_jobs(const std::vector<NamedValue>& changes, Sources& sources) {
  const char* record = std::getenv(record_variable);
  for (Assignment& own : sources.assignments) {
    if (record != nullptr && own.source == Source::foreign_variable &&
        std::ranges::count(changes, own.name, &NamedValue::name) == 0) {
      own.checked = std::ranges::any_of(decode_record(record), [&](const Assignment& passed) {
        return passed.name == own.name && passed.value == own.value;
      });
    }
  }
}

void read_options(const LaunchOptions& options, Sources& sources) {
  for (const std::string& list : options.tune_files) {
    for (const std::string& path : list_items(list)) {
      if (const auto reason =
              read_parameter_file(absolute_path(path), Source::tune_file, sources)) {
        sources.findings.errors.push_back(
            fmt::format("cannot read the tune file {}: {}", in_quotes(path), *reason));
      }
    }
  }
  std::vector<NamedValue> changes = sources.exports;
  changes.insert(changes.end(), options.variables.begin(), options.variables.end());
  read_environment(changes, sources);
  pass_over_outer_jobs(changes, sources);
  for (const NamedValue& parameter : options.parameters) {
    sources.assignments.push_back({parameter.name, parameter.value, Source::command_line});
  }
}

void read_inherited(Sources& sources) {
  read_environment({}, sources);
  const char* record = std::getenv(record_variable);
  if (record == nullptr) {
    return;
  }
  sources.from_mpirun = true;
  for (Assignment& passed : decode_record(record)) {
    if (passed.source != Source::environment) {
      sources.assignments.push_back(std::move(passed));
      continue;
    }
    // A script between mpirun and this process may have changed the variable.
    for (Assignment& own : sources.assignments) {
      own.checked = own.checked || (own.name == passed.name && own.value == passed.value);
    }
  }
}

/// Adds a parameter file. `checked` says that `mpirun` has read the same one.
void add_file(const std::string& path, Source source, bool checked, Sources& sources) {
  Sources file;
  if (const auto reason = read_parameter_file(path, source, file)) {
    file.findings.warnings.push_back(
        fmt::format("cannot read the parameter file {}: {}", in_quotes(path), *reason));
  }
  for (Assignment& each : file.assignments) {
    if (source == Source::file && each.name == file_list_name) {
      file.findings.warnings.push_back(
          fmt::format("{} has no effect in a file that it would replace ({}); set it with --mca",
                      file_list_name, each.place()));
      continue;
    }
    each.checked = checked;
    sources.assignments.push_back(std::move(each));
  }
  if (!checked) {
    Names& warnings = sources.findings.warnings;
    warnings.insert(warnings.end(), file.findings.warnings.begin(), file.findings.warnings.end());
  }
}

void add_file_if_present(const std::string& path, Source source, Sources& sources) {
  if (access(path.c_str(), F_OK) == 0) {
    add_file(path, source, sources.from_mpirun, sources);
  }
}

void put_in_order(Sources& sources) {
  anchor_paths(sources);
  std::stable_sort(sources.assignments.begin(), sources.assignments.end(),
                   [](const Assignment& a, const Assignment& b) { return a.source < b.source; });
}

void read_weakest_files(const std::string& prefix, Sources& sources) {
  const auto list = std::find_if(sources.assignments.rbegin(), sources.assignments.rend(),
                                 [](const Assignment& a) { return a.name == file_list_name; });
  if (list == sources.assignments.rend() || list->value.empty()) {
    add_file_if_present(prefix + "/etc/weft-mca-params.conf", Source::file, sources);
    if (const std::string home = home_folder(); !home.empty()) {
      add_file_if_present(home + "/.weft/mca-params.conf", Source::file, sources);
    }
  } else if (trimmed(list->value) != "none") {
    const bool checked = list->checked;
    const Names paths = list_items(list->value);
    std::for_each(paths.rbegin(), paths.rend(),
                  [&](const std::string& path) { add_file(path, Source::file, checked, sources); });
  }
}

}  // namespace

std::string Assignment::origin() const {
  if (source == Source::foreign_variable) {
    return fmt::format("environment ({})", name);
  }
  return path.empty() ? place() : fmt::format("file ({})", place());
}

std::string Assignment::place() const {
  if (!path.empty()) {
    return fmt::format("{}:{}", path, line);
  }
  if (source == Source::program) {
    return "MPI_T_cvar_write";
  }
  return source == Source::command_line ? "command line" : "environment";
}

std::string Assignment::as_written() const {
  return fmt::format("{} = {} ({})", name, in_quotes(value), place());
}

Sources read_sources(const std::string& prefix, const LaunchOptions* options) {
  Sources sources;
  if (options != nullptr) {
    read_options(*options, sources);
  } else {
    read_inherited(sources);
  }
  add_file_if_present(prefix + "/etc/weft-mca-params-override.conf", Source::override_file,
                      sources);
  put_in_order(sources);
  read_weakest_files(prefix, sources);
  put_in_order(sources);
  return sources;
}

}  // namespace weft
