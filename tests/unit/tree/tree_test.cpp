// coll_shm's tree, on machines larger than any at hand.
#include "components/coll_shm/tree.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <numeric>
#include <random>
#include <string>

namespace weft::shm {
namespace {

/// Two packages of four NUMA domains, each with two caches of eight cores.
Domains domains_of(int core) {
  return {core / 64, core / 16, core / 8};
}

std::vector<Tree> trees_on(const std::vector<int>& cores, int fan) {
  std::vector<Domains> domains(cores.size());
  std::ranges::transform(cores, domains.begin(), domains_of);
  std::vector<Tree> trees;
  trees.reserve(cores.size());
  for (int rank = 0; rank < std::ssize(cores); ++rank) {
    trees.emplace_back(domains, rank, fan);
  }
  return trees;
}

std::vector<int> cores_in_order(int count) {
  std::vector<int> cores(count);
  std::iota(cores.begin(), cores.end(), 0);
  return cores;
}

using Terms = std::vector<std::string>;

std::string bracket(const std::string& left, const std::string& right) {
  return "(" + left + " " + right + ")";
}

Terms follow(const std::vector<Tree::Step>& steps, const std::vector<Terms>& posts) {
  Terms stack;
  for (const Tree::Step& step : steps) {
    std::string value = posts[step.source].at(step.term);
    for (int merge = 0; merge < step.merges; ++merge) {
      value = bracket(stack.back(), value);
      stack.pop_back();
    }
    stack.push_back(value);
  }
  return stack;
}

/// The first ranks in pairs until a power of two is left, and then neighbours again and again.
std::string promised_brackets(int ranks) {
  Terms values;
  const int pairs = ranks - static_cast<int>(std::bit_floor(static_cast<unsigned>(ranks)));
  for (int rank = 0; rank < ranks; ++rank) {
    if (rank < 2 * pairs && rank % 2 == 1) {
      values.back() = bracket(values.back(), std::to_string(rank));
    } else {
      values.push_back(std::to_string(rank));
    }
  }
  for (std::size_t left = values.size(); left > 1; left /= 2) {
    for (std::size_t index = 0; index < left / 2; ++index) {
      values[index] = bracket(values[2 * index], values[2 * index + 1]);
    }
  }
  return values[0];
}

TEST(Tree, KeepsTheBracketsHoweverRanksArePlaced) {
  std::mt19937 random(5);
  for (const int ranks : {3, 7, 16, 20, 31, 48, 65}) {
    std::vector<int> cores = cores_in_order(128);
    if (ranks % 4 != 0) {
      std::shuffle(cores.begin(), cores.end(), random);
    }
    cores.resize(ranks);
    const std::vector<Tree> trees = trees_on(cores, 2 + static_cast<int>(random() % 7));
    std::vector<Terms> posts(ranks);
    for (int rank = ranks - 1; rank >= 0; --rank) {
      posts[rank] = {std::to_string(rank)};
      posts[rank] = follow(trees[rank].own_steps, posts);
      EXPECT_EQ(std::ssize(posts[rank]), trees[rank].own_terms);
      EXPECT_LE(trees[rank].own_terms, trees[0].most_terms);
    }
    EXPECT_EQ(follow(trees[0].top_steps, posts), Terms{promised_brackets(ranks)});
  }
}

TEST(Tree, LeavesEachCacheAndEachPackageThroughOneRank) {
  for (const bool in_order : {true, false}) {
    std::vector<int> cores = cores_in_order(128);
    for (int& core : cores) {
      core = in_order ? core : core % 16 * 8 + core / 16;
    }
    const std::vector<Tree> trees = trees_on(cores, 4);
    int leaving_cache = 0;
    int leaving_package = 0;
    for (int rank = 0; rank < 128; ++rank) {
      const Tree& tree = trees[rank];
      const Domains own = domains_of(cores[rank]);
      const Domains above = tree.parent < 0 ? Domains{-1, -1, -1} : domains_of(cores[tree.parent]);
      leaving_cache += own.l3_cache != above.l3_cache ? 1 : 0;
      leaving_package += own.package != above.package ? 1 : 0;
      EXPECT_LE(tree.children.size(), 8U);
    }
    EXPECT_EQ(leaving_cache, 16);
    EXPECT_EQ(leaving_package, 2);
    EXPECT_EQ(trees[0].most_terms == 1, in_order);
  }
}

TEST(Tree, OfUnboundRanksIsStillATree) {
  const Tree tree(std::vector<Domains>(4096, {-1, -1, -1}), 0, 8);
  EXPECT_EQ(tree.top.size(), 8U);
  EXPECT_EQ(tree.children.size(), 3U * 7);
  EXPECT_EQ(tree.weights[0], 512);
  EXPECT_EQ(tree.order, cores_in_order(4096));
}

}  // namespace
}  // namespace weft::shm
