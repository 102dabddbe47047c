// How algorithms are chosen: by parameters, which hints of the same names override for one
// communicator.
#pragma once

#include <weft/component.h>

#include <array>
#include <cstdint>

namespace weft::basic {

/// Chooses between an operation's logarithmic algorithm and its bandwidth-optimal one. Every rank
/// must reach the same choice, so it goes by bytes and never by counts.
struct Choice {
  /// In the order of the parameter's values.
  enum class Algorithm : std::uint8_t { automatic, logarithmic, bandwidth };

  Algorithm algorithm;
  std::int64_t threshold;

  bool automatic() const { return algorithm == Algorithm::automatic; }
  /// Whether to use the bandwidth-optimal algorithm.
  bool large(std::int64_t bytes) const {
    return automatic() ? bytes >= threshold : algorithm == Algorithm::bandwidth;
  }
};

struct Tuning {
  static Tuning from_parameters();
  /// This tuning with the hints applied, which it takes.
  Tuning with(weft_hints* hints) const;

  Choice broadcast;
  Choice gather;
  Choice scatter;
  Choice allgather;
  Choice alltoall;
  Choice reduce;
  Choice allreduce;
  Choice reduce_scatter;
  Choice scan;
  int few_ranks;
  int window;
  bool two_levels;

  /// Whether so few ranks take part that passing data on through others would save nothing.
  bool few(const Choice& choice, int ranks) const {
    return choice.automatic() && ranks <= few_ranks;
  }
};

extern const std::array<weft_parameter, 21> parameters;

}  // namespace weft::basic
