// Where the user asked for the ranks to run, as plain data.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace weft::mpirun {

/// An entry of one of Hydra's host lists, which ranks take in the order written.
struct Mention {
  std::size_t position;
  int slots;

  bool operator==(const Mention&) const = default;
};

/// A machine from a host list or a host file. `settle_hosts` merges repeated names.
struct Host {
  std::string name;
  std::optional<int> slots;
  std::optional<int> most_ranks;  ///< A host file's max_slots.
  std::string binding;            ///< A host file's value for --bind-to, on this host alone.
  std::vector<Mention> mentions;  ///< Empty in Open MPI's lists, where a host is filled in one go.

  bool operator==(const Host&) const = default;
};

/// The place of one rank, from a rank file or a sequence of hosts.
struct Seat {
  std::string host;
  std::string cores;  ///< A rank file's "slot=", or empty.
};

/// A part of a machine, from the smallest to the whole.
enum class Level { hardware_thread, core, l1_cache, l2_cache, l3_cache, numa, package, node };

/// Whether a host may have more ranks than slots. Unless it is forbidden, it may.
enum class Oversubscription { unstated, wanted, forbidden };

struct Mapping {
  enum class Source { rule, rank_file, host_sequence };

  std::string text;  ///< As given to --map-by.
  Source source = Source::rule;
  std::string file;         ///< The rank file, or the sequence if it is not the job's hosts.
  std::vector<Seat> seats;  ///< One for each rank, once a source other than a rule has been read.

  std::optional<Level> round_robin;   ///< Ranks are dealt onto these in turn.
  int parts_as_one = 1;               ///< With `round_robin`: so many in a row count as one.
  std::optional<int> ranks_per_part;  ///< With `round_robin`: this many in a row onto each.
  std::optional<int> cores_per_rank;
  bool spans_hosts = false;  ///< Every host gets an equal number, as far as its slots go.
  bool skips_this_host = false;
  bool goes_round_again = false;  ///< `ranks_per_node` is the ranks of one turn, and no limit.
  Oversubscription oversubscription = Oversubscription::unstated;
};

/// Which of the places that the mapping chose gets which rank.
struct Ranking {
  std::string text;                  ///< As given to --rank-by. If empty, ranks follow the mapping.
  std::optional<Level> round_robin;  ///< Ranks go round these. Cores give the machine's own order.
  bool spans_hosts = false;          ///< They go round the parts of all hosts together.
};

struct Binding {
  std::string text;  ///< As given to --bind-to.
  bool none = false;
  std::string none_by;  ///< Another library's setting, if that is what asks for none.
  std::optional<Level> level;
  int parts_as_one = 1;  ///< With `level`: so many in a row count as one.
  bool threads_are_cores = false;
  bool may_overload = false;  ///< Ranks may share the cores that they are bound to.

  std::string cpu_list;            ///< The CPUs to stay inside, as in "0-3,8", or empty.
  bool list_counts_cores = false;  ///< Its numbers are hwloc's for cores, and not the system's.
  bool list_is_ordered = false;    ///< A host's ranks take its cores in turn.
  /// The system's numbers for the CPUs of each of a host's ranks, from "user:".
  std::vector<std::vector<int>> user_list;
  bool by_cpu_number = false;  ///< A host's ranks take the CPUs in the system's order.
  /// Other libraries' settings, if they alone ask for it. A host that cannot meet it then runs its
  /// ranks unbound.
  std::string given_by;
};

/// What to print before the job starts.
struct Display {
  bool bindings = false;
  bool map = false;
  bool allocation = false;
};

}  // namespace weft::mpirun
