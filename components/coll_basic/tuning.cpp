// Declares and reads the parameters.
#include "tuning.hpp"

#include <weft/services/parameters.h>

#include <weft/plugin.hpp>

namespace weft::basic {
namespace {

constexpr weft_parameter algorithm(const char* name, const char* choices) {
  return {.name = name,
          .type = WEFT_PARAMETER_CHOICE,
          .level = 5,
          .default_value = "auto",
          .help = "The algorithm: by size, always the one for small data, or always that for large",
          .choices = choices};
}

constexpr weft_parameter threshold(const char* name, const char* value, const char* help) {
  return {name, WEFT_PARAMETER_INTEGER, 5, value, help};
}

std::int64_t setting(const char* name, const char* suffix = "") {
  return host->parameters->integer(fmt::format("coll_basic_{}{}", name, suffix).c_str());
}

Choice read_choice(const char* operation) {
  return {static_cast<Choice::Algorithm>(setting(operation, "_algorithm")),
          setting(operation, "_threshold")};
}

}  // namespace

constexpr std::array<weft_parameter, 21> parameters{
    algorithm("broadcast_algorithm", "auto,tree,ring"),
    threshold("broadcast_threshold", "512k", "Bytes from which a broadcast uses the ring"),
    algorithm("gather_algorithm", "auto,tree,direct"),
    threshold("gather_threshold", "2k", "Bytes per rank from which a gather is direct"),
    algorithm("scatter_algorithm", "auto,tree,direct"),
    threshold("scatter_threshold", "2k", "Bytes per rank from which a scatter is direct"),
    algorithm("allgather_algorithm", "auto,bruck,ring"),
    threshold("allgather_threshold", "8k", "Bytes per rank from which an allgather uses the ring"),
    algorithm("alltoall_algorithm", "auto,bruck,direct"),
    threshold("alltoall_threshold", "256", "Bytes per pair from which an alltoall is direct"),
    algorithm("reduce_algorithm", "auto,tree,halving"),
    threshold("reduce_threshold", "64k", "Bytes from which a reduce uses halving"),
    algorithm("allreduce_algorithm", "auto,doubling,halving"),
    threshold("allreduce_threshold", "16k", "Bytes from which an allreduce uses halving"),
    algorithm("reduce_scatter_algorithm", "auto,doubling,direct"),
    threshold("reduce_scatter_threshold", "16k",
              "Bytes in all from which a reduce-scatter is direct"),
    algorithm("scan_algorithm", "auto,doubling,chain"),
    threshold("scan_threshold", "256k", "Bytes from which a scan uses the chain"),
    weft_parameter{"few_ranks", WEFT_PARAMETER_INTEGER, 5, "8",
                   "Up to this many ranks, 'auto' sends blocks straight to where they belong, and "
                   "broadcasts by the tree",
                   1, 1 << 20},
    weft_parameter{"window", WEFT_PARAMETER_INTEGER, 6, "32",
                   "The ranks that a rank sends to at a time in a direct exchange", 1, 1 << 20},
    weft_parameter{"two_levels", WEFT_PARAMETER_BOOLEAN, 4, "true",
                   "Whether one rank of each node speaks for it to the other nodes"}};

void read_tuning() {
  tuning = {.broadcast = read_choice("broadcast"),
            .gather = read_choice("gather"),
            .scatter = read_choice("scatter"),
            .allgather = read_choice("allgather"),
            .alltoall = read_choice("alltoall"),
            .reduce = read_choice("reduce"),
            .allreduce = read_choice("allreduce"),
            .reduce_scatter = read_choice("reduce_scatter"),
            .scan = read_choice("scan"),
            .few_ranks = static_cast<int>(setting("few_ranks")),
            .window = static_cast<int>(setting("window")),
            .two_levels = setting("two_levels") != 0};
}

}  // namespace weft::basic
