// Declares and reads the parameters, and takes the hints.
#include "settings.hpp"

#include <algorithm>
#include <string>
#include <weft/plugin.hpp>

namespace weft::posix {

constexpr std::array<weft_parameter, 5> parameters{
    weft_parameter{"window", WEFT_PARAMETER_INTEGER, 4, "1m",
                   "The bytes of a file that a rank gathers before it writes them, or reads to "
                   "pick small pieces "
                   "from.",
                   16, 1 << 30},
    weft_parameter{
        "small_piece", WEFT_PARAMETER_INTEGER, 4, "32k",
        "Pieces that average less than this are gathered in collective writes, and read with their "
        "gaps."},
    weft_parameter{"aggregators", WEFT_PARAMETER_INTEGER, 4, "16",
                   "The most ranks that write for the others in a collective write.", 1, 1 << 20},
    weft_parameter{"overlap", WEFT_PARAMETER_INTEGER, 4, "0",
                   "Bytes from which a thread carries out a nonblocking access while the program "
                   "goes on; 0 for "
                   "never."},
    weft_parameter{"mapped_piece", WEFT_PARAMETER_INTEGER, 4, "128k",
                   "On a local file system, smaller pieces that lie close are written through a "
                   "shared mapping; 0 for never."}};

namespace {

/// A setting that both a parameter and a hint give, within the parameter's range.
struct Number {
  std::int64_t Settings::*setting;
  const weft_parameter& parameter;
  const char* hint;
};

constexpr std::array numbers{
    Number{&Settings::window, parameters[0], "cb_buffer_size"},
    Number{&Settings::small_piece, parameters[1], "io_posix_small_piece"},
    Number{&Settings::aggregators, parameters[2], "cb_nodes"},
    Number{&Settings::overlap, parameters[3], "io_posix_overlap"},
    Number{&Settings::mapped_piece, parameters[4], "io_posix_mapped_piece"}};
constexpr const char* gathering_hint = "collective_buffering";

}  // namespace

Settings Settings::from_parameters() {
  Settings settings;
  for (const Number& number : numbers) {
    settings.*number.setting =
        host->parameters->integer(fmt::format("io_posix_{}", number.parameter.name).c_str());
  }
  return settings;
}

Settings Settings::with(const weft_hints* hints, weft_communicator* communicator) const {
  Settings changed = *this;
  for (const Number& number : numbers) {
    if (std::int64_t value = 0;
        host->hints->integer(hints, number.hint, &value) != 0 && allows(number.parameter, value)) {
      changed.*number.setting = value;
    }
  }
  if (int value = 0; host->hints->boolean(hints, gathering_hint, &value) != 0) {
    changed.gathering = value;
  }
  changed.aggregators =
      std::min<std::int64_t>(changed.aggregators, host->communicators->ranks(communicator));
  check(host->communicators->broadcast(communicator, {&changed, sizeof changed}, 0));
  return changed;
}

void Settings::report(weft_hints* hints) const {
  for (const Number& number : numbers) {
    check(host->hints->take(hints, number.hint, std::to_string(this->*number.setting).c_str()));
  }
  check(host->hints->take(hints, gathering_hint, gathering != 0 ? "true" : "false"));
}

}  // namespace weft::posix
