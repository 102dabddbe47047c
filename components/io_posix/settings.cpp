// Declares and reads the parameters, and takes the hints.
#include "settings.hpp"

#include <algorithm>
#include <string>
#include <weft/plugin.hpp>

namespace weft::posix {

constexpr std::array<weft_parameter, 5> parameters{
    weft_parameter{"window", WEFT_PARAMETER_INTEGER, 4, "1m",
                   "The bytes of a file that a rank gathers or packs before it writes them, or "
                   "reads to pick small pieces from.",
                   16, 1 << 30},
    weft_parameter{"small_piece", WEFT_PARAMETER_INTEGER, 4, "32k",
                   "Pieces that average less than this are gathered in collective writes, and read "
                   "with their gaps."},
    weft_parameter{"aggregators", WEFT_PARAMETER_INTEGER, 4, "0",
                   "The most ranks that write for the others in a collective write. With 0 it is "
                   "one for each node or storage target, but from 16 to 1024.",
                   0, 1 << 20},
    weft_parameter{"overlap", WEFT_PARAMETER_INTEGER, 4, "1m",
                   "Bytes from which a thread carries out a nonblocking access while the program "
                   "goes on; 0 for never."},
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
constexpr const char* block_hint = "cb_block_size";

std::int64_t round_down(std::int64_t value, std::int64_t unit) {
  return value - value % unit;
}

void report_number(weft_hints* hints, const char* key, std::int64_t value) {
  check(host->hints->take(hints, key, std::to_string(value).c_str()));
}

}  // namespace

Settings Settings::from_parameters() {
  Settings settings;
  for (const Number& number : numbers) {
    settings.*number.setting =
        host->parameters->integer(fmt::format("io_posix_{}", number.parameter.name).c_str());
  }
  return settings;
}

Settings Settings::suited_to(const Storage& found, int nodes) const {
  Settings suited = *this;
  suited.storage = found;
  // Ranks send in the order of the file, so aggregators whose blocks take several windows would
  // take turns. A window that was made smaller on purpose stays.
  if (window >= 1 << 20) {
    suited.window = std::max(window, std::min<std::int64_t>(found.unit, 16 << 20));
  }
  if (aggregators == 0) {
    suited.aggregators =
        std::clamp<std::int64_t>(std::max<std::int64_t>(nodes, found.targets), 16, 1024);
  }
  return suited;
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
  if (std::int64_t value = 0;
      host->hints->integer(hints, block_hint, &value) != 0 && value > 0 && value <= UINT32_MAX) {
    changed.wanted_block = value;
  }
  changed.aggregators =
      std::min<std::int64_t>(changed.aggregators != 0 ? changed.aggregators : aggregators,
                             host->communicators->ranks(communicator));
  // Each target then has the same number, and each of them that one target.
  if (storage.targets != 0 && changed.aggregators > storage.targets) {
    changed.aggregators = round_down(changed.aggregators, storage.targets);
  }
  check(host->communicators->broadcast(communicator, {&changed, sizeof changed}, 0));
  return changed;
}

void Settings::report(weft_hints* hints) const {
  for (const Number& number : numbers) {
    report_number(hints, number.hint, this->*number.setting);
  }
  check(host->hints->take(hints, gathering_hint, gathering != 0 ? "true" : "false"));
  report_number(hints, block_hint, block());
  if (storage.striped != 0) {
    report_number(hints, "striping_unit", storage.unit);
  }
  if (storage.targets != 0) {
    report_number(hints, "striping_factor", storage.targets);
  }
  if (permissions >= 0) {
    check(host->hints->take(hints, "file_perm", fmt::format("{:04o}", permissions).c_str()));
  }
}

std::int64_t Settings::block() const {
  const std::int64_t unit = storage.unit;
  if (wanted_block != 0) {
    return round_down(wanted_block + unit - 1, unit);
  }
  return storage.targets > 1 ? unit : std::max(unit, round_down(window, unit));
}

}  // namespace weft::posix
