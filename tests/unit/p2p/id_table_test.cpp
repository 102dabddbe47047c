// The table of ids, against a map.
#include "p2p/message/id_table.hpp"

#include <gtest/gtest.h>

#include <array>
#include <map>
#include <random>
#include <set>

namespace weft {
namespace {

TEST(IdTable, AnIdThatWasNeverGivenFindsNothing) {
  IdTable<int> table;
  EXPECT_EQ(table.find(0), nullptr);
  int object = 0;
  const RequestId id = table.add(object);
  for (int bit = 0; bit < 64; ++bit) {
    EXPECT_EQ(table.find(id ^ RequestId{1} << bit), nullptr) << bit;
  }
}

TEST(IdTable, AnOldIdDoesNotFindTheNextUserOfItsSlot) {
  IdTable<int> table;
  int object = 0;
  const RequestId old = table.add(object);
  table.remove(old);
  EXPECT_EQ(table.find(old), nullptr);
  const RequestId next = table.add(object);
  EXPECT_EQ(static_cast<std::uint32_t>(next), static_cast<std::uint32_t>(old));
  EXPECT_EQ(table.find(old), nullptr);
  EXPECT_EQ(table.find(next), &object);
}

TEST(IdTable, AVisitMayRemoveItsObject) {
  IdTable<RequestId> table;
  std::array<RequestId, 10> ids{};
  for (RequestId& id : ids) {
    id = table.add(id);
  }
  std::multiset<RequestId> visited;
  for (int pass = 0; pass < 2; ++pass) {
    table.for_each([&](RequestId id) {
      visited.insert(id);
      table.remove(id);
    });
  }
  EXPECT_EQ(visited, std::multiset<RequestId>(ids.begin(), ids.end()));
}

TEST(IdTable, NoIdIsGivenTwiceAndSlotsFollowThePeak) {
  std::mt19937 chance(1);
  IdTable<int> table;
  std::array<int, 100> objects{};
  std::map<RequestId, int*> live;
  std::set<RequestId> given;
  std::size_t peak = 0;
  for (int step = 0; step < 10000; ++step) {
    if (live.empty() || chance() % 2 == 0) {
      int& object = objects[chance() % objects.size()];
      const RequestId id = table.add(object);
      ASSERT_TRUE(given.insert(id).second);
      live[id] = &object;
      peak = std::max(peak, live.size());
      ASSERT_LT(static_cast<std::uint32_t>(id), peak);
    } else {
      table.remove(live.extract(std::next(live.begin(), chance() % live.size())).key());
    }
  }
  for (const RequestId id : given) {
    ASSERT_EQ(table.find(id), live.contains(id) ? live[id] : nullptr);
  }
}

}  // namespace
}  // namespace weft
