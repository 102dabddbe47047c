// What a member brings to an agreement, which is also the form of the decision.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>
#include <weft/wire.hpp>

namespace weft {

/// Members are named by their places in the council's group, in rising order.
struct Ballot {
  /// One for each side of an intercommunicator. They are combined by a bitwise and.
  std::array<std::uint32_t, 2> flags{~0U, ~0U};
  /// Those whom any voter knows to have failed. It has all that have failed without voting.
  std::vector<int> failed;
  /// Those whose failure every voter has acknowledged. Empty-handed, it stands for all.
  std::optional<std::vector<int>> acknowledged;
  /// Every voter has the decisions of the rounds before this one.
  std::uint64_t settled_rounds = UINT64_MAX;

  /// The order does not matter, and neither does adding a ballot twice.
  void add(const Ballot& other);
  /// The first failed member that some voter has not acknowledged.
  std::optional<int> unacknowledged() const;

  void write(WireWriter& writer) const;
  static Ballot read(WireReader& reader);
};

}  // namespace weft
