// Ranges and what is built on them, against plain lists.
#include "support/ranges.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <random>
#include <utility>

#include "mpi/group/peer_table.hpp"
#include "runtime/launcher/locality.hpp"

namespace weft {

/// The table only keeps pointers to them.
class Peer {};

namespace {

using List = std::vector<int>;

constexpr int universe = 300;

List list_of(const Ranges& ranges) {
  List values(ranges.size());
  for (int index = 0; index < ranges.size(); ++index) {
    values[index] = static_cast<int>(ranges[index]);
  }
  return values;
}

int count_ranges(const Ranges& ranges) {
  int count = 0;
  ranges.for_each([&](StridedRange /*range*/) { ++count; });
  return count;
}

/// Distinct values below `limit`, added in ranges of all lengths and strides.
struct Drawn {
  Drawn(std::mt19937& random, int limit) {
    const auto below = [&](int bound) { return static_cast<int>(random() % bound); };
    const bool rising = below(3) == 0;
    for (int pieces = limit > 0 ? below(40) : 0; pieces > 0; --pieces) {
      const int first = rising ? (list.empty() ? 0 : list.back() + 1) + below(9) : below(limit);
      StridedRange range{first, 0, (1 + below(6)) * (rising || below(2) == 0 ? 1 : -1)};
      for (int wanted = 1 + below(12); range.count < wanted; ++range.count) {
        const auto next = static_cast<int>(range[range.count]);
        if (next < 0 || next >= limit || std::ranges::count(list, next) != 0) {
          break;
        }
        list.push_back(next);
      }
      ranges.add(range);
    }
  }

  List list;
  Ranges ranges;
};

template <class Check>
void for_many_seeds(Check check) {
  for (int seed = 0; seed < 300 && !testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    check(random);
  }
}

TEST(Ranges, HoldWhatWasAddedHoweverItWasCut) {
  for_many_seeds([](std::mt19937& random) {
    const Drawn drawn(random, universe);
    EXPECT_EQ(list_of(drawn.ranges), drawn.list);
    EXPECT_TRUE(drawn.ranges == Ranges(drawn.list));
    EXPECT_EQ(drawn.ranges.rising(), std::ranges::is_sorted(drawn.list));
  });
}

TEST(Ranges, FindEveryValueAndNoOther) {
  for_many_seeds([](std::mt19937& random) {
    const auto& [list, ranges] = Drawn(random, universe);
    for (int value = -2; value < universe + 2; ++value) {
      const auto place = std::ranges::find(list, value);
      EXPECT_EQ(ranges.find(value).value_or(-1), place != list.end() ? place - list.begin() : -1);
      if (ranges.rising()) {
        EXPECT_EQ(ranges.count_below(value), std::ranges::lower_bound(list, value) - list.begin());
      }
    }
  });
}

TEST(Ranges, GiveTheValuesAtRangesOfIndices) {
  for_many_seeds([](std::mt19937& random) {
    const Drawn values(random, universe);
    const Drawn indices(random, values.ranges.size());
    Ranges picked;
    indices.ranges.for_each([&](StridedRange some) {
      values.ranges.for_each(some, [&](StridedRange range) { picked.add(range); });
    });
    List expected;
    for (const int index : indices.list) {
      expected.push_back(values.list[index]);
    }
    EXPECT_EQ(list_of(picked), expected);
  });
}

TEST(Ranges, SelectWhatAnotherSequenceHasOrLacks) {
  for_many_seeds([](std::mt19937& random) {
    const Drawn one(random, universe);
    const Drawn other(random, universe);
    for (const bool present : {true, false}) {
      Ranges found;
      int start = 0;
      one.ranges.for_each([&](StridedRange range) {
        other.ranges.select(range, present, std::exchange(start, start + range.count), found);
      });
      List expected;
      for (int index = 0; index < std::ssize(one.list); ++index) {
        if ((std::ranges::count(other.list, one.list[index]) != 0) == present) {
          expected.push_back(index);
        }
      }
      EXPECT_EQ(list_of(found), expected);
    }
  });
}

TEST(Ranges, ARegularSequenceOfTwoBillionStaysAFewRanges) {
  constexpr int size = 2'000'000'000;
  Ranges rest;
  Ranges(StridedRange{1000, size / 2}).select({0, size}, false, 0, rest);
  EXPECT_EQ(count_ranges(rest), 2);
  EXPECT_EQ(rest.size(), size / 2);
  EXPECT_EQ(rest.find(size - 1), size / 2 - 1);
}

TEST(Locality, PlacesEveryRankOfBlocksCyclesAndChance) {
  for_many_seeds([](std::mt19937& random) {
    const int nodes = 1 + static_cast<int>(random() % 30);
    const auto layout = random() % 3;
    std::vector<List> ranks_by_node(nodes);
    for (int rank = 0; rank < universe; ++rank) {
      const int cyclic = rank % nodes;
      const int chance = rank < nodes ? rank : static_cast<int>(random() % nodes);
      const std::array node_by_layout{rank * nodes / universe, cyclic, chance};
      ranks_by_node[node_by_layout.at(layout)].push_back(rank);
    }
    Locality locality;
    List leaders;
    for (const List& ranks : ranks_by_node) {
      locality.add_node(Ranges(ranks));
      leaders.push_back(ranks[0]);
    }
    EXPECT_EQ(locality.nodes(), nodes);
    EXPECT_EQ(locality.consecutive(), layout == 0 || nodes == 1);
    EXPECT_EQ(list_of(locality.leaders()), leaders);
    for (int node = 0; node < nodes; ++node) {
      EXPECT_EQ(list_of(locality.ranks_of(node)), ranks_by_node[node]);
      for (int on_node = 0; on_node < locality.ranks_on(node); ++on_node) {
        const int rank = ranks_by_node[node].at(on_node);
        EXPECT_EQ(locality.rank_at({node, on_node}), rank);
        EXPECT_EQ(locality.position_of(rank).node, node);
        EXPECT_EQ(locality.position_of(rank).on_node, on_node);
      }
    }
  });
}

TEST(PeerTable, KeepsRanksThatShareAHome) {
  constexpr int stride = 1024;
  std::vector<Peer> peers(1000);
  PeerTable table;
  for (int index = 0; index < std::ssize(peers); ++index) {
    EXPECT_EQ(table.find(index * stride), nullptr);
    table.add(index * stride, peers[index], 1000 * stride);
  }
  for (int index = 0; index < std::ssize(peers); ++index) {
    EXPECT_EQ(table.find(index * stride), &peers[index]);
  }
}

TEST(PeerTable, EveryRankIsAtHomeOnceAllAreThere) {
  for (const int ranks : {1, 2, 3, 256, 257, 1024, 1500}) {
    std::vector<Peer> peers(ranks);
    PeerTable table;
    for (int rank = ranks - 1; rank >= 0; --rank) {
      EXPECT_EQ(table.find(rank), nullptr);
      table.add(rank, peers[rank], ranks);
    }
    for (int rank = 0; rank < ranks; ++rank) {
      EXPECT_EQ(table.home_of(rank).peer, &peers[rank]);
    }
  }
}

}  // namespace
}  // namespace weft
