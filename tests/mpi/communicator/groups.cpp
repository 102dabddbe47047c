// Groups, against a model made of lists of world ranks.
#include <algorithm>
#include <deque>
#include <limits>
#include <random>

#include "support.hpp"

namespace weft::test {
namespace {

int position_in(const Ints& list, int value) {
  const auto found = std::find(list.begin(), list.end(), value);
  return found == list.end() ? MPI_UNDEFINED : static_cast<int>(found - list.begin());
}

Ints filtered(const Ints& list, const Ints& other, bool inside) {
  Ints kept;
  for (const int value : list) {
    if ((position_in(other, value) != MPI_UNDEFINED) == inside) {
      kept.push_back(value);
    }
  }
  return kept;
}

Ints picked(const Ints& list, const Ints& positions) {
  Ints values;
  for (const int position : positions) {
    values.push_back(list[position]);
  }
  return values;
}

struct Modelled {
  Group group;
  Ints model;
};

/// Applies one random constructor to the groups and to their models.
Modelled random_group(std::mt19937& random, const Modelled& first, const Modelled& second) {
  const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
  const int size = length(first.model);
  Ints positions = world_ranks(0, 1, size);
  std::shuffle(positions.begin(), positions.end(), random);
  positions.resize(below(size + 1));

  Modelled made;
  const int choice = below(size == 0 ? 5 : 7);
  const bool include = choice % 2 == 1;
  if (choice == 0) {
    OK(MPI_Group_union(first.group, second.group, &made.group));
    made.model = first.model;
    for (const int added : filtered(second.model, first.model, false)) {
      made.model.push_back(added);
    }
    return made;
  }
  if (choice <= 2) {
    OK((include ? MPI_Group_intersection : MPI_Group_difference)(first.group, second.group,
                                                                 &made.group));
    made.model = filtered(first.model, second.model, include);
    return made;
  }
  if (choice <= 4) {
    OK((include ? MPI_Group_incl : MPI_Group_excl)(first.group, length(positions), positions.data(),
                                                   &made.group));
  } else {
    const int from = below(size);
    const int to = below(size);
    const int stride = (1 + below(3)) * (to < from ? -1 : 1);
    positions.clear();
    for (int step = 0; step <= (to - from) / stride; ++step) {
      positions.push_back(from + step * stride);
    }
    int range[1][3] = {{from, to, stride}};
    OK((include ? MPI_Group_range_incl : MPI_Group_range_excl)(first.group, 1, range, &made.group));
  }
  const Ints named = picked(first.model, positions);
  made.model = include ? named : filtered(first.model, named, false);
  return made;
}

void expect_related_as_models(const Modelled& first, const Modelled& second) {
  const bool similar = std::is_permutation(first.model.begin(), first.model.end(),
                                           second.model.begin(), second.model.end());
  const int unordered = similar ? MPI_SIMILAR : MPI_UNEQUAL;
  int result = -1;
  OK(MPI_Group_compare(first.group, second.group, &result));
  EXPECT_EQ(result, first.model == second.model ? MPI_IDENT : unordered);
  for (int position = 0; position < length(first.model); ++position) {
    OK(MPI_Group_translate_ranks(first.group, 1, &position, second.group, &result));
    EXPECT_EQ(result, position_in(second.model, first.model[position]));
  }
}

TEST(Groups, RandomConstructionsAgreeWithTheModel) {
  std::mt19937 random(20 + rank());
  std::deque<Modelled> pool;
  for (int step = 0; step < 1000; ++step) {
    if (step % 8 == 0) {
      pool.push_back({group_of(MPI_COMM_WORLD), world_ranks(0, 1)});
    }
    const Modelled& first = pool[random() % pool.size()];
    const Modelled& second = pool[random() % pool.size()];
    Modelled made = random_group(random, first, second);
    ASSERT_EQ(members(made.group), made.model) << "step " << step;
    EXPECT_EQ(made.group == MPI_GROUP_EMPTY, made.model.empty());
    int own = -1;
    OK(MPI_Group_rank(made.group, &own));
    EXPECT_EQ(own, position_in(made.model, rank()));
    expect_related_as_models(first, made);
    pool.push_back(std::move(made));
    while (pool.size() > 12) {
      pool.pop_front();
    }
  }
}

TEST(Groups, TheNullProcessTranslatesToItself) {
  int translated = 0;
  const int null = MPI_PROC_NULL;
  OK(MPI_Group_translate_ranks(group_of(MPI_COMM_WORLD), 1, &null, MPI_GROUP_EMPTY, &translated));
  EXPECT_EQ(translated, MPI_PROC_NULL);
}

TEST(Groups, AHugeStrideDoesNotOverflow) {
  constexpr int huge = std::numeric_limits<int>::max();
  int range[1][3] = {{ranks() - 1, ranks() - 1, huge}};
  Group last;
  OK(MPI_Group_range_incl(group_of(MPI_COMM_WORLD), 1, range, &last));
  EXPECT_EQ(members(last), Ints{ranks() - 1});
}

TEST(Groups, WrongRanksAndRangesAreRefused) {
  const Group world = group_of(MPI_COMM_WORLD);
  Group made;
  for (const Ints& wrong : {Ints{-1}, Ints{ranks()}, Ints{0, 0}}) {
    EXPECT_CLASS(MPI_Group_incl(world, length(wrong), wrong.data(), &made), MPI_ERR_RANK);
    EXPECT_CLASS(MPI_Group_excl(world, length(wrong), wrong.data(), &made), MPI_ERR_RANK);
  }
  int ranges[5][3] = {{0, 0, 0}, {0, 1, -1}, {0, ranks(), 1}, {0, 0, 1}, {0, 0, 2}};
  EXPECT_CLASS(MPI_Group_range_incl(world, 1, &ranges[0], &made), MPI_ERR_ARG);
  EXPECT_CLASS(MPI_Group_range_excl(world, 1, &ranges[1], &made), MPI_ERR_ARG);
  EXPECT_CLASS(MPI_Group_range_incl(world, 1, &ranges[2], &made), MPI_ERR_RANK);
  EXPECT_CLASS(MPI_Group_range_incl(world, 2, &ranges[3], &made), MPI_ERR_RANK);
  int beyond = ranks();
  EXPECT_CLASS(MPI_Group_translate_ranks(world, 1, &beyond, world, &beyond), MPI_ERR_RANK);
  EXPECT_TRUE(made.null());
}

TEST(Groups, AFreedHandleIsRefusedWhileItsCommunicatorLivesOn) {
  Group group = group_of(world_ranks(ranks() - 1, -1));
  MPI_Group stale = group;
  Comm reversed;
  OK(MPI_Comm_create(MPI_COMM_WORLD, group, &reversed));
  OK(MPI_Group_free(&group));
  EXPECT_TRUE(group.null());
  EXPECT_CLASS(MPI_Group_free(&stale), MPI_ERR_GROUP);
  expect_members(reversed, world_ranks(ranks() - 1, -1));
}

}  // namespace
}  // namespace weft::test
