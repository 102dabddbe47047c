// PMIx's spawn and its name service.
#include "runtime/launcher/spawning.hpp"

#include <unistd.h>

#include <array>
#include <deque>
#include <map>
#include <weft/naming.hpp>

#include "mca/components/selection.hpp"
#include "mca/parameters/foreign.hpp"
#include "runtime/checkers/leak_excuses.hpp"
#include "runtime/collector/collector.hpp"
#include "runtime/launcher/job.hpp"
#include "runtime/launcher/job_tag.hpp"
#include "runtime/launcher/launch_protocol.hpp"
#include "runtime/launcher/launcher.hpp"
#include "runtime/launcher/own_launcher.hpp"
#include "runtime/launcher/pmix.hpp"
#include "runtime/launcher/recovery.hpp"
#include "runtime/launcher/warden.hpp"
#include "runtime/progress/gate.hpp"
#include "runtime/progress/set_up.hpp"
#include "system/roomy_stack.hpp"

namespace weft::launcher {
namespace {

/// On this machine children get our whole environment. On another, only what configures Weft and
/// its components.
bool is_passed_on(std::string_view name, const Names& prefixes) {
  if (name == application_number_variable) {
    return false;
  }
  return !is_foreign() || name.starts_with("WEFT_") || name == "LD_AUDIT" ||
         sets_a_parameter(std::string(name)) ||
         std::ranges::any_of(prefixes, [&](const auto& each) { return name.starts_with(each); });
}

/// What a pmix_app_t points to.
class Application {
 public:
  Application(const weft_program& program, const char* parent_port) : program_(program) {
    const Names prefixes = is_foreign() ? variable_prefixes(process_registry()) : Names();
    std::map<std::string, std::string> variables;
    const auto take = [&](const char* const* list, bool inherited) {
      for (; *list != nullptr; ++list) {
        const std::string_view variable = *list;
        const std::string_view name = variable.substr(0, variable.find('='));
        if (!inherited || is_passed_on(name, prefixes)) {
          variables[std::string(name)] = variable;
        }
      }
    };
    take(environ, true);
    take(program.environment, false);
    variables[parent_port_variable] = fmt::format("{}={}", parent_port_variable, parent_port);
    if (const auto root = is_foreign() ? collector::root_address() : std::nullopt) {
      variables[collector::root_variable] = fmt::format("{}={}", collector::root_variable, *root);
    }
    for (auto& [name, variable] : variables) {
      environment_.push_back(texts_.emplace_back(std::move(variable)).data());
    }
    environment_.push_back(nullptr);
    if (program.host != nullptr) {
      hints_.text(PMIX_HOST, program.host);
    }
  }

  void bear(const JobTag& tag) { hints_.text(PMIX_PSET_NAME, tag.name()); }

  pmix_app_t describe() {
    return {.cmd = const_cast<char*>(program_.arguments[0]),
            .argv = const_cast<char**>(program_.arguments),
            .env = environment_.data(),
            .cwd = const_cast<char*>(program_.directory),
            .maxprocs = program_.ranks,
            .info = hints_.data(),
            .ninfo = hints_.size()};
  }

 private:
  const weft_program& program_;
  std::deque<std::string> texts_;
  std::vector<char*> environment_;
  PmixInfo hints_;
};

std::optional<std::string> look_up_key(const std::string& key, PmixInfo directives = {}) {
  const LeakExcuse excuse;
  pmix_pdata_t entry{};
  key.copy(entry.key, PMIX_MAX_KEYLEN);
  std::optional<std::string> text;
  if (PMIx_Lookup(&entry, 1, directives.data(), directives.size()) == PMIX_SUCCESS &&
      entry.value.type == PMIX_STRING) {
    text = entry.value.data.string;
  }
  PMIx_Value_destruct(&entry.value);
  return text;
}

std::optional<std::string> outcome_from_mpirun(const char* parent_port) {
  PmixInfo directives;
  directives.text(spawn_outcome_key, parent_port);
  return is_foreign() ? std::nullopt : look_up_key(spawn_outcome_key, std::move(directives));
}

std::string why_spawn_failed(pmix_status_t status, std::span<const weft_program> programs,
                             const char* parent_port) {
  if (status == PMIX_ERR_NOT_SUPPORTED) {
    return "the launcher cannot spawn, as is the case with Slurm's srun; start the programs "
           "separately, and use MPI_Comm_connect and MPI_Comm_accept";
  }
  if (const auto problem = outcome_from_mpirun(parent_port)) {
    return *problem;
  }
  std::string names;
  for (const weft_program& program : programs) {
    names += fmt::format("{}'{}'", names.empty() ? "" : " or ", program.arguments[0]);
  }
  return fmt::format("the launcher could not start {} (PMIx: {})", names,
                     PMIx_Error_string(status));
}

/// PMIx's keys are short, and a service's name may be anything.
std::string key_of_service(const std::string& service) {
  return fmt::format("weft.service.{:016x}", stable_hash(service));
}

}  // namespace

std::uint64_t spawn(std::span<const weft_program> programs, const char* parent_port) {
  const Outside outside;
  std::deque<Application> storage;
  std::vector<pmix_app_t> applications;
  std::optional<JobTag> tag;
  {
    // In another thread's turn, the environment is not the program's.
    const SetUpTurn turn;
    if (!connected()) {
      start_own_launcher();
      listen_for_deaths();
    }
    for (const weft_program& program : programs) {
      Application& application = storage.emplace_back(program, parent_port);
      if (prrte_recovers() && !tag) {
        application.bear(tag.emplace());
      }
      applications.push_back(application.describe());
    }
  }
  // PRRTE hangs if it finds no free slot, and would bind the new ranks to cores that are in use.
  PmixInfo directives;
  directives.text(PMIX_MAPBY, "slot:OVERSUBSCRIBE").text(PMIX_BINDTO, "none");
  pass_recovery_on(directives);

  pmix_nspace_t started{};
  const pmix_status_t status = on_roomy_stack([&] {
    const LeakExcuse excuse;
    return PMIx_Spawn(directives.data(), directives.size(), applications.data(),
                      applications.size(), started);
  });
  if (status == PMIX_SUCCESS && fault_tolerant()) {
    outcome_from_mpirun(parent_port).value_or("").copy(started, PMIX_MAX_NSLEN);
  }
  if (status != PMIX_SUCCESS) {
    fail(WEFT_ERR_SPAWN, "{}", why_spawn_failed(status, programs, parent_port));
  }
  return stable_hash(tag ? tag->await_job().value_or(started) : started);
}

bool publish(const std::string& service, const std::string& port) {
  PmixInfo entry;
  entry.text(key_of_service(service).c_str(), port);
  const LeakExcuse excuse;
  return is_foreign() && PMIx_Publish(entry.data(), entry.size()) == PMIX_SUCCESS;
}

std::optional<std::string> lookup(const std::string& service) {
  return is_foreign() ? look_up_key(key_of_service(service)) : std::nullopt;
}

bool unpublish(const std::string& service) {
  std::string key = key_of_service(service);
  std::array<char*, 2> keys{key.data(), nullptr};
  const LeakExcuse excuse;
  return is_foreign() && PMIx_Unpublish(keys.data(), nullptr, 0) == PMIX_SUCCESS;
}

}  // namespace weft::launcher
