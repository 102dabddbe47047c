/* A coll that serves nothing, and prints where the ranks of each communicator run, for
 * ../layouts.py. It also reads one record: that of the job's last rank. */
#include <stdio.h>
#include <weft/coll.h>
#include <weft/component.h>

static const weft_host* host;

/* Of every rank's place, or 0 if the two directions disagree. */
static unsigned long long checksum(const weft_communicator* communicator) {
  const weft_communicator_services* services = host->communicators;
  unsigned long long sum = 0;
  for (int rank = 0; rank < services->ranks(communicator); ++rank) {
    int node = -1;
    int on_node = -1;
    services->ranks_in_levels(communicator, rank, &node, &on_node);
    if (services->rank_at(communicator, node, on_node) != rank) {
      return 0;
    }
    const int sharing = services->ranks_on_node(communicator, node);
    sum += (rank + 1ULL) * (node * 1000003ULL + on_node * 1009ULL + (unsigned)sharing);
  }
  return sum;
}

static weft_status attach(weft_communicator* communicator, weft_coll_module** result) {
  (void)result;
  const weft_communicator_services* services = host->communicators;
  const int ranks = services->ranks(communicator);
  weft_communicator* node = NULL;
  weft_communicator* leaders = NULL;
  services->levels(communicator, &node, &leaders);
  if (ranks == host->peers->job()->ranks) {
    host->peers->node(services->peer(communicator, ranks - 1));
  }
  printf("survey rank %d of %d, nodes %d, consecutive %d, levels %d %d, sum %llu\n",
         services->rank(communicator), ranks, services->nodes(communicator),
         services->nodes_are_consecutive(communicator), node != NULL ? services->ranks(node) : 0,
         leaders != NULL ? services->ranks(leaders) : 0, checksum(communicator));
  fflush(stdout);
  return host->report->fail(WEFT_DECLINED, "it only looks");
}

static void detach(weft_coll_module* module) {
  (void)module;
}

static weft_status run(weft_coll_module* module, const weft_coll_call* call) {
  (void)module;
  (void)call;
  return WEFT_DECLINED;
}

static weft_status open_component(const weft_host* services) {
  host = services;
  return weft_require_host(services);
}

static const weft_coll table = {
    .size = sizeof(weft_coll), .attach = attach, .detach = detach, .run = run};

static const weft_component component = {.size = sizeof(weft_component),
                                         .base_version = WEFT_BASE_VERSION,
                                         .framework_version = WEFT_COLL_VERSION,
                                         .version = {1, 0, 0},
                                         .framework = "coll",
                                         .name = "surveyor",
                                         .summary = "Says where a communicator's ranks run",
                                         .priority = 1,
                                         .table = &table,
                                         .open = open_component};

const weft_component* weft_describe_component(void) {
  return &component;
}
