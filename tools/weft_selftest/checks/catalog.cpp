// The table of checks.
#include "checks/catalog.hpp"

#include <filesystem>

#include "checks/checks.hpp"
#include "relay/client.hpp"

namespace weft::selftest {

// A service that is added needs a check below.
static_assert(WEFT_ENDS_WITH(weft_host, files));
static_assert(WEFT_ENDS_WITH(weft_communicator_services, rank_of));
static_assert(WEFT_ENDS_WITH(weft_data_services, reduce_openly));
static_assert(WEFT_ENDS_WITH(weft_dynamic_services, wait_for_other_side));
static_assert(WEFT_ENDS_WITH(weft_file_services, next));
static_assert(WEFT_ENDS_WITH(weft_hint_services, take));
static_assert(WEFT_ENDS_WITH(weft_memory_services, unmap));
static_assert(WEFT_ENDS_WITH(weft_message_services, congested));
static_assert(WEFT_ENDS_WITH(weft_parameter_services, foreign_variable));
static_assert(WEFT_ENDS_WITH(weft_peer_services, remove_failure_watch));
static_assert(WEFT_ENDS_WITH(weft_progress_services, sleep_briefly));
static_assert(WEFT_ENDS_WITH(weft_remote_services, attach_atomics));
static_assert(WEFT_ENDS_WITH(weft_report_services, fatal));
static_assert(WEFT_ENDS_WITH(weft_transport_services, return_registration));

std::span<const Check> all_checks() {
  using enum Check::Setting;
  static const std::vector<Check> checks{
      {"btl", "sizes", "messages of all small sizes, and round every limit", check_sizes},
      {"btl", "alignments", "messages from and to every alignment", check_alignments},
      {"btl", "order", "short and long messages keep their order", check_order},
      {"btl", "layouts", "messages in pieces, and too long for their receive", check_layouts},
      {"btl", "back-pressure", "a flood of messages to a slow receiver", check_back_pressure},
      {"btl", "wake-up", "a message, or new room, wakes a sleeping rank", check_wake_up, sleepy},
      {"btl", "delivery", "messages arrive after their sender has left MPI", check_delivery},
      {"btl", "connections", "bare frames, disconnecting and connecting again", check_connections},
      {"btl", "remote-access", "puts and gets on exposed memory", check_remote_access},
      {"btl", "remote-atomics", "every atomic of either width", check_remote_atomics},
      {"btl", "registrations", "messages from memory that is reused and freed",
       check_registrations},
      {"btl", "devices", "its list of devices", check_devices, no_mpi},
      {"coll", "collectives", "every kind: blocking, nonblocking, persistent", check_collectives},
      {"coll", "operations", "in place, in rank order, and with unequal types", check_operations},
      {"coll", "between-groups", "every kind and form on an intercommunicator",
       check_between_groups},
      {"coll", "plans", "many at once, started again and in any order", check_plans},
      {"coll", "coll-hints", "hints, before and between collectives", check_collective_hints},
      {"coll", "across-nodes", "collectives on two pretend nodes", check_across_nodes, two_nodes},
      {"dpm", "ports", "two groups meet at a port", check_ports},
      {"dpm", "names", "publishing, looking up and withdrawing a name", check_names},
      {"dpm", "spawn", "starting two programs as one job", check_spawn},
      {"dpm", "join", "two processes meet over a socket", check_join},
      {"dt", "pack-kernels", "packing and unpacking blocks of every length", check_packing},
      {"dt", "type-walks", "fragments, runs, copies and others' plans", check_type_walks},
      {"dt", "reductions", "the kernels of the predefined operations", check_reductions},
      {"io", "file-access", "reads and writes at offsets, and past the end", check_file_access},
      {"io", "file-views", "interleaved views: alone, together and atomic", check_file_views},
      {"io", "file-requests", "many nonblocking accesses at once", check_file_requests},
      {"io", "file-hints", "hints that it reports, and ones that make no sense", check_file_hints},
      {"io", "file-sizes", "growing, shrinking and reserving", check_file_sizes},
      {"io", "file-large", "offsets and sizes past 2 and 4 GiB", check_large_file, large_files},
      {"io", "file-names", "creating and deleting, and their errors", check_file_names},
      {"osc", "rma-transfers", "puts and gets", check_puts_and_gets},
      {"osc", "rma-atomicity", "fetches, accumulates and swaps on one cell", check_atomicity},
      {"osc", "rma-epochs", "fences, locks and local flushes", check_epochs},
      {"core", "place", "a rank's node, local rank and binding", check_place},
      {"core", "levels", "the communicators of a node and of the leaders", check_levels, two_nodes},
      {"core", "tags", "each component's own range of tags", check_tags},
      {"core", "progress", "errands, watches, waits and slow work", check_progress_services,
       sleepy},
      {"core", "holds", "no send completes while its output is held", check_holds},
      {"core", "lost-peer", "a lost connection fails requests and waits", check_lost_peer, doomed},
      {"core", "file-services", "an io's hints, and handing a file on", check_file_services}};
  return checks;
}

std::vector<std::string> rank_command(const Check& check, const std::string& ledger_path) {
  return {std::filesystem::read_symlink("/proc/self/exe"), "--as-rank", ledger_path, "--only",
          check.name};
}

int run_as_rank(const Check& check, const std::string& ledger_path) {
  ledger = &Ledger::open(ledger_path);
  command_line = rank_command(check, ledger_path);
  start_relay(*ledger);
  if (check.setting == Check::Setting::no_mpi) {
    check.run();
    return 0;
  }
  MPI_Init(nullptr, nullptr);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  for (MPI_Comm communicator : {MPI_COMM_WORLD, MPI_COMM_SELF}) {
    MPI_Comm_set_errhandler(communicator, MPI_ERRORS_ARE_FATAL);
  }
  MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
  check.run();
  check_counters();
  MPI_Finalize();
  require_all_completions();
  require_all_returned();
  return 0;
}

}  // namespace weft::selftest
