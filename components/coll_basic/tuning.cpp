// Declares and reads the parameters, and takes the hints.
#include "tuning.hpp"

#include <weft/services/parameters.h>

#include <algorithm>
#include <optional>
#include <string>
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

constexpr std::string_view prefix = "coll_basic_";

/// Calls `visit(name, field)` for each parameter, with its full name.
template <class Visit>
void for_each_field(Tuning& tuning, Visit visit) {
  const auto field = [&](const char* name, auto& value, const char* suffix = "") {
    visit(fmt::format("{}{}{}", prefix, name, suffix), value);
  };
  const auto choice = [&](const char* operation, Choice& value) {
    field(operation, value.algorithm, "_algorithm");
    field(operation, value.threshold, "_threshold");
  };
  choice("broadcast", tuning.broadcast);
  choice("gather", tuning.gather);
  choice("scatter", tuning.scatter);
  choice("allgather", tuning.allgather);
  choice("alltoall", tuning.alltoall);
  choice("reduce", tuning.reduce);
  choice("allreduce", tuning.allreduce);
  choice("reduce_scatter", tuning.reduce_scatter);
  choice("scan", tuning.scan);
  field("few_ranks", tuning.few_ranks);
  field("window", tuning.window);
  field("two_levels", tuning.two_levels);
}

std::optional<std::int64_t> position_among(std::string_view choices, std::string_view wanted) {
  for (std::int64_t position = 0; !choices.empty(); ++position) {
    const std::string_view choice = choices.substr(0, choices.find(','));
    if (choice == wanted) {
      return position;
    }
    choices.remove_prefix(std::min(choice.size() + 1, choices.size()));
  }
  return std::nullopt;
}

/// The hint of that name, if its parameter could have that value.
std::optional<std::int64_t> usable_hint(const weft_hints* hints, const std::string& name) {
  const char* text = host->hints->text(hints, name.c_str());
  if (text == nullptr) {
    return std::nullopt;
  }
  const weft_parameter& parameter = *std::ranges::find(
      parameters, std::string_view(name).substr(prefix.size()), &weft_parameter::name);
  if (parameter.type == WEFT_PARAMETER_CHOICE) {
    return position_among(parameter.choices, text);
  }
  if (parameter.type == WEFT_PARAMETER_BOOLEAN) {
    int value = 0;
    return host->hints->boolean(hints, name.c_str(), &value) != 0 ? std::optional(value)
                                                                  : std::nullopt;
  }
  std::int64_t value = 0;
  return host->hints->integer(hints, name.c_str(), &value) != 0 && allows(parameter, value)
             ? std::optional(value)
             : std::nullopt;
}

}  // namespace

constexpr std::array<weft_parameter, 21> parameters{
    algorithm("broadcast_algorithm", "auto,tree,ring"),
    threshold("broadcast_threshold", "512k",
              "Bytes from which a broadcast goes in pieces, and from which those go round a ring"),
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
    threshold(
        "reduce_scatter_threshold", "16k",
        "Bytes in all from which a reduce-scatter uses halving, or among few ranks is direct"),
    algorithm("scan_algorithm", "auto,doubling,chain"),
    threshold("scan_threshold", "256k",
              "Bytes from which a scan uses the chain, if ranks are few enough"),
    weft_parameter{"few_ranks", WEFT_PARAMETER_INTEGER, 5, "8",
                   "Up to this many ranks, 'auto' sends blocks straight to where they belong, and "
                   "broadcasts by the tree",
                   1, 1 << 20},
    weft_parameter{
        "window", WEFT_PARAMETER_INTEGER, 6, "32",
        "The ranks that a rank sends to or receives from at a time in a direct algorithm", 1,
        1 << 20},
    weft_parameter{"two_levels", WEFT_PARAMETER_BOOLEAN, 4, "true",
                   "Whether one rank of each node speaks for it to the other nodes"}};

Tuning Tuning::from_parameters() {
  Tuning tuning{};
  for_each_field(tuning, []<class Field>(const std::string& name, Field& field) {
    field = static_cast<Field>(host->parameters->integer(name.c_str()));
  });
  return tuning;
}

Tuning Tuning::with(weft_hints* hints) const {
  Tuning tuning = *this;
  for_each_field(tuning, [&]<class Field>(const std::string& name, Field& field) {
    if (const std::optional<std::int64_t> value = usable_hint(hints, name)) {
      check(host->hints->take(hints, name.c_str(), host->hints->text(hints, name.c_str())));
      field = static_cast<Field>(*value);
    }
  });
  return tuning;
}

}  // namespace weft::basic
