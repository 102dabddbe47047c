// weft_info: what this installation has, and how it is set up.
#include <CLI/CLI.hpp>
#include <csignal>
#include <system_error>

#include "devices.hpp"
#include "formats.hpp"
#include "mca/components/audit.hpp"
#include "mca/report.hpp"

namespace weft {
namespace {

struct Questions {
  bool all = false;
  bool version = false;
  bool config = false;
  bool unsupported = false;
  bool devices = false;
  bool parsable = false;
  bool json = false;
  int level = 0;
  Names paths;
  std::vector<Scope> scopes;
  LaunchOptions settings;
};

/// Adds an option with two operands, which may be repeated.
template <class Pair>
CLI::Option* add_pairs(CLI::App& app, const char* name, std::vector<Pair>& pairs,
                       const char* help) {
  const auto store = [&pairs](const Names& words) {
    for (std::size_t at = 0; at + 1 < words.size(); at += 2) {
      pairs.push_back({words[at], words[at + 1]});
    }
    return true;
  };
  return app.add_option(name, store, help)->type_size(2)->take_all();
}

void declare_options(CLI::App& app, Questions& asked) {
  app.add_flag("-a,--all", asked.all, "Show the versions, paths, build, components and parameters");
  add_pairs(app, "--param,--params", asked.scopes, "Show parameters; either word may be 'all'")
      ->type_name("FRAMEWORK COMPONENT");
  app.add_option("-l,--level", asked.level, "Show only parameters up to this level")
      ->check(CLI::Range(1, 9));
  app.add_option("--path", asked.paths,
                 "Show a folder: prefix, bindir, libdir, incdir, pkglibdir, sysconfdir or all")
      ->type_name("NAME");
  app.add_flag("-V,--version", asked.version, "Show the versions");
  app.add_flag("-c,--config", asked.config, "Show how Weft was built");
  app.add_flag("--devices", asked.devices,
               "List each btl's devices, and whether a job would use them");
  app.add_flag("--unsupported", asked.unsupported, "List the MPI functions that are not built");
  add_pairs(app, "--mca", asked.settings.parameters, "Set a parameter, as for mpirun")
      ->type_name("NAME VALUE");
  app.add_option("--tune", asked.settings.tune_files, "Read a tune file, as for mpirun")
      ->type_name("FILE");
  app.add_flag("--parsable,--parseable", asked.parsable, "Print records separated by colons");
  app.add_flag("--json", asked.json, "Print JSON; with no other option, as for --all")
      ->excludes("--parsable");
}

/// The arguments as CLI11 takes them, last first, with "-mca" and the like given a second dash.
Names reversed_arguments(const CLI::App& app, int argc, char** argv) {
  Names words(std::make_reverse_iterator(argv + argc), std::make_reverse_iterator(argv + 1));
  for (std::string& word : words) {
    if (word.size() > 2 && word[0] == '-' && app.get_option_no_throw('-' + word) != nullptr) {
      word.insert(0, "-");
    }
  }
  return words;
}

/// Spells out what the options imply. Returns whether they ask for the summary alone.
bool complete(Questions& asked) {
  if (asked.level != 0 && asked.scopes.empty()) {
    asked.scopes.push_back({"all", "all"});
  }
  asked.level = asked.level == 0 ? 9 : asked.level;
  const bool nothing =
      !(asked.all || asked.version || asked.config || asked.unsupported || asked.devices) &&
      asked.paths.empty() && asked.scopes.empty();
  if (asked.all || (nothing && asked.json)) {
    asked.all = asked.version = asked.config = true;
    asked.paths.emplace_back("all");
    asked.scopes.push_back({"all", "all"});
  } else if (nothing) {
    asked.version = true;
    asked.paths.emplace_back("prefix");
  }
  return nothing && !asked.json;
}

/// Adds components, parameters and devices, and returns whether a job could start with these
/// settings.
bool add_registry_facts(Questions& asked, bool summary, Json& document) {
  const bool own_settings =
      !asked.settings.parameters.empty() || !asked.settings.tune_files.empty();
  Registry& registry = process_registry(own_settings ? &asked.settings : nullptr);
  const Findings findings = audit(registry);
  std::for_each(findings.warnings.begin(), findings.warnings.end(), warn);
  std::for_each(findings.errors.begin(), findings.errors.end(), warn);
  if (summary) {
    document["components"] = component_facts(registry, {{"all", "all"}});
  } else if (!asked.scopes.empty()) {
    for (Scope& scope : asked.scopes) {
      scope = checked_scope(registry, scope);
    }
    document["components"] = component_facts(registry, asked.scopes);
    document["parameters"] = parameter_facts(registry, asked.scopes, asked.level);
  }
  if (Json placement = placement_facts(registry); !placement.empty() && (summary || asked.all)) {
    document["placement"] = std::move(placement);
  }
  if (asked.devices) {
    document["devices"] = device_facts(registry);
  }
  return findings.errors.empty();
}

int answer(Questions& asked) {
  const bool summary = complete(asked);
  Json document = Json::object();
  if (asked.version) {
    document["version"] = version_facts();
  }
  if (!asked.paths.empty()) {
    document["path"] = path_facts(asked.paths);
  }
  if (asked.config) {
    document["config"] = build_facts();
  }
  const bool sound = (!summary && asked.scopes.empty() && !asked.devices) ||
                     add_registry_facts(asked, summary, document);
  if (asked.unsupported) {
    document["unsupported"] = unsupported_facts();
  }

  if (asked.json) {
    fmt::print("{}\n", document.dump(2, ' ', false, Json::error_handler_t::replace));
  } else if (asked.parsable) {
    print_parsable(document);
  } else {
    print_text(document, !summary);
  }
  return sound ? 0 : 1;
}

int run_weft_info(int argc, char** argv) {
  CLI::App app("Shows this installation of Weft. With no option: its versions and components.",
               "weft_info");
  Questions asked;
  declare_options(app, asked);
  try {
    app.parse(reversed_arguments(app, argc, argv));
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  return answer(asked);
}

}  // namespace
}  // namespace weft

int main(int argc, char** argv) {
  std::signal(SIGPIPE, SIG_IGN);
  try {
    const int status = weft::run_weft_info(argc, argv);
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
      throw std::system_error(errno, std::generic_category(), "cannot write the report");
    }
    return status;
  } catch (const std::exception& error) {
    weft::warn(error.what());
    return std::ferror(stdout) != 0 ? 1 : 2;
  }
}
