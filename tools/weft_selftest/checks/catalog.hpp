// Every check, and running one as a rank.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace weft::selftest {

/// Stands for a framework in the checks of the core's own services.
inline constexpr std::string_view core_framework = "core";

inline constexpr std::int64_t largest_file = std::int64_t{5} << 30U;

struct Check {
  /// What is special about its job.
  enum class Setting {
    plain,
    doomed,       ///< It ends in an error even if the check passes. See `Signals::passed`.
    large_files,  ///< It makes a sparse file of up to `largest_file` bytes.
    no_mpi,       ///< Its processes never start MPI.
    sleepy,       ///< Ranks sleep at once, and nothing but an event wakes them.
    two_nodes     ///< They are on pretend nodes, several on each, which takes a network btl.
  };

  std::string_view framework;
  const char* name;
  const char* subject;
  void (*run)();
  Setting setting = Setting::plain;
};

std::span<const Check> all_checks();

/// The whole life of a rank. `ledger_path` is from `Ledger::create`.
int run_as_rank(const Check& check, const std::string& ledger_path);

/// The command that comes to `run_as_rank`.
std::vector<std::string> rank_command(const Check& check, const std::string& ledger_path);

void check_sizes();
void check_alignments();
void check_order();
void check_layouts();
void check_back_pressure();
void check_wake_up();
void check_delivery();
void check_connections();
void check_remote_access();
void check_remote_atomics();
void check_registrations();
void check_devices();

void check_collectives();
void check_plans();
void check_operations();
void check_between_groups();
void check_collective_hints();
void check_across_nodes();

void check_ports();
void check_names();
void check_spawn();
void check_join();

void check_packing();
void check_type_walks();
void check_reductions();

void check_file_access();
void check_file_views();
void check_file_requests();
void check_file_hints();
void check_file_sizes();
void check_large_file();
void check_file_names();

void check_puts_and_gets();
void check_atomicity();
void check_epochs();

void check_place();
void check_levels();
void check_tags();
void check_progress_services();
void check_holds();
void check_lost_peer();
void check_file_services();

/// Ends each check of a component.
void check_counters();

}  // namespace weft::selftest
