// large_job_server FILE FORM RANK PROGRAM...: a PMIx server that declares a job and runs only that
// rank of it. FILE has a line for each node, with its ranks between commas. FORM is how the server
// tells PMIx of them: as `maps`, like the real launchers; as a list for each of the `nodes`, from
// which PMIx makes nothing for each rank; or by the list of its own node `alone`.
//
// It prints each fence, and each fetch of another rank's values, for which it gives the real
// rank's.
#include <pmix_server.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <span>
#include <string>
#include <vector>

#include "runtime/launcher/pmix.hpp"

namespace {

using weft::PmixInfo;
using Lists = std::vector<std::string>;

pmix_proc_t real_rank;

void require(pmix_status_t status, const char* doing) {
  if (!weft::pmix_succeeded(status)) {
    std::fprintf(stderr, "cannot %s: %s\n", doing, PMIx_Error_string(status));
    _exit(2);
  }
}

pmix_status_t fence(const pmix_proc_t* /*processes*/, std::size_t /*count*/,
                    const pmix_info_t* directives, std::size_t directive_count, char* /*data*/,
                    std::size_t /*size*/, pmix_modex_cbfunc_t done, void* context) {
  const bool collects =
      std::ranges::any_of(std::span(directives, directive_count), [](const pmix_info_t& each) {
        return std::string(each.key) == PMIX_COLLECT_DATA && PMIX_INFO_TRUE(&each);
      });
  std::puts(collects ? "fence collects" : "fence waits");
  done(PMIX_SUCCESS, nullptr, 0, context, nullptr, nullptr);
  return PMIX_SUCCESS;
}

struct Answer {
  pmix_modex_cbfunc_t done;
  void* context;
  std::string bytes;
};

void give_values(pmix_status_t status, char* data, std::size_t size, void* waiting) {
  auto* answer = static_cast<Answer*>(waiting);
  answer->bytes.assign(data, size);
  answer->done(
      status, answer->bytes.data(), size, answer->context,
      [](void* given) { delete static_cast<Answer*>(given); }, answer);
}

pmix_status_t fetch(const pmix_proc_t* process, const pmix_info_t* /*directives*/,
                    std::size_t /*directive_count*/, pmix_modex_cbfunc_t done, void* context) {
  std::printf("fetch %u\n", process->rank);
  return PMIx_server_dmodex_request(&real_rank, give_values, new Answer{done, context, {}});
}

std::string host_name(std::size_t node) {
  return "node" + std::to_string(node);
}

void add_map(PmixInfo& facts, const char* key, const std::string& list,
             pmix_status_t (*generate)(const char*, char**)) {
  char* map = nullptr;
  require(generate(list.c_str(), &map), "make a map");
  facts.add(key, map, PMIX_REGEX);
  std::free(map);
}

void add_node(PmixInfo& facts, std::size_t node, const std::string& ranks) {
  PmixInfo own;
  own.text(PMIX_HOSTNAME, host_name(node)).number(PMIX_NODEID, node).text(PMIX_LOCAL_PEERS, ranks);
  const pmix_data_array_t array{PMIX_INFO, own.size(), own.data()};
  facts.add(PMIX_NODE_INFO_ARRAY, &array, PMIX_DATA_ARRAY);
}

PmixInfo describe_job(const Lists& lists, const std::string& form, std::size_t own_node) {
  std::string hosts;
  std::string places;
  for (std::size_t node = 0; node < lists.size(); ++node) {
    hosts += (node == 0 ? "" : ",") + host_name(node);
    places += (node == 0 ? "" : ";") + lists[node];
  }
  PmixInfo facts;
  const pmix_rank_t last_rank = std::ranges::count(places, ',') + lists.size() - 1;
  facts.number(PMIX_JOB_SIZE, last_rank + 1);
  if (form == "maps") {
    add_map(facts, PMIX_NODE_MAP, hosts, PMIx_generate_regex);
    add_map(facts, PMIX_PROC_MAP, places, PMIx_generate_ppn);
    return facts;
  }
  // PMIx 4.2 admits no client unless it has some fact about the last rank.
  PmixInfo last;
  last.add(PMIX_RANK, &last_rank, PMIX_PROC_RANK).number(PMIX_APPNUM, 0);
  const pmix_data_array_t array{PMIX_INFO, last.size(), last.data()};
  facts.add(PMIX_PROC_DATA, &array, PMIX_DATA_ARRAY);
  if (form == "nodes") {
    facts.text(PMIX_NODE_LIST, hosts);
    for (std::size_t node = 0; node < lists.size(); ++node) {
      add_node(facts, node, lists[node]);
    }
  } else {
    add_node(facts, own_node, lists[own_node]);
  }
  return facts;
}

int run_rank(char** command) {
  require(PMIx_server_register_client(&real_rank, geteuid(), getegid(), nullptr, nullptr, nullptr),
          "register the rank");
  char** variables = nullptr;
  require(PMIx_server_setup_fork(&real_rank, &variables), "prepare the rank");
  for (; *variables != nullptr; ++variables) {
    putenv(*variables);
  }
  if (fork() == 0) {
    execv(command[0], command);
    _exit(127);
  }
  int status = 0;
  wait(&status);
  return status == 0 ? 0 : 1;
}

}  // namespace

int main(int count, char** words) {
  if (count < 5) {
    return 2;
  }
  setlinebuf(stdout);
  real_rank = weft::pmix_process("large-" + std::to_string(getpid()), std::atoi(words[3]));
  Lists lists;
  std::size_t own_node = 0;
  std::ifstream file(words[1]);
  for (std::string line; std::getline(file, line); lists.push_back(line)) {
    if (("," + line + ",").find("," + std::string(words[3]) + ",") != std::string::npos) {
      own_node = lists.size();
    }
  }

  if (std::string(words[2]) != "maps") {
    // PMIx 4.2's shared store insists on facts for every rank.
    setenv("PMIX_MCA_gds", "hash", 1);
  }
  pmix_server_module_t upcalls = {.fence_nb = fence, .direct_modex = fetch};
  PmixInfo settings;
  settings.text(PMIX_HOSTNAME, host_name(own_node));
  require(PMIx_server_init(&upcalls, settings.data(), settings.size()), "start");
  PmixInfo facts = describe_job(lists, words[2], own_node);
  require(PMIx_server_register_nspace(real_rank.nspace, 1, facts.data(), facts.size(), nullptr,
                                      nullptr),
          "register the job");
  // The test removes the server's files, which is much quicker than taking the job down.
  _exit(run_rank(&words[4]));
}
