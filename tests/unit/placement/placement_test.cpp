// Placement on a machine larger than the one at hand.
#include <gtest/gtest.h>

#include <numeric>

#include "placement/lists.hpp"
#include "placement/shares.hpp"
#include "support/text.hpp"

namespace weft::mpirun {
namespace {

Cpus all_sixteen() {
  Cpus cpus(16);
  std::iota(cpus.begin(), cpus.end(), 0);
  return cpus;
}

constexpr const char* two_packages = "package:2 core:4 pu:2";
/// The same, numbered as Linux often does: the packages take turns, and second threads come last.
constexpr const char* interleaved =
    "package:2 core:4 pu:2(indexes=0,8,2,10,4,12,6,14,1,9,3,11,5,13,7,15)";

/// Each rank's CPUs, or the reason for a refusal. With no -n, the default count is used.
std::string layout_of(const std::string& options, const char* topology = two_packages,
                      const Cpus& usable = all_sixteen()) {
  try {
    const Command command = parse_command_line(list_items(options + " program", ' ')).value();
    Machine machine(synthetic_topology(topology), usable);
    keep_to_list(machine, command.binding);
    const int ranks = command.programs[0].ranks.value_or(default_ranks(machine, command));
    Names shares;
    for (const Cpus& cpus : place(ranks, machine, command).ranks) {
      shares.push_back(describe(cpus));
    }
    return joined(shares, " ");
  } catch (const Failure& failure) {
    return failure.what();
  }
}

/// On two packages of four cores with two threads each.
std::string layout(int ranks, const std::string& map_by, const std::string& bind_to,
                   const Cpus& usable = all_sixteen()) {
  return layout_of((ranks > 0 ? fmt::format("-n {}", ranks) : "") +
                       (map_by.empty() ? "" : " --map-by " + map_by) +
                       (bind_to.empty() ? "" : " --bind-to " + bind_to),
                   two_packages, usable);
}

std::string slot(const std::string& list, const Binding& binding = {},
                 const Cpus& usable = all_sixteen()) {
  try {
    return describe(cpus_of_slot({synthetic_topology(interleaved), usable}, binding, list, 0));
  } catch (const Failure& failure) {
    return failure.what();
  }
}

testing::AssertionResult says(const std::string& text, const std::string& part) {
  return text.find(part) != std::string::npos ? testing::AssertionSuccess()
                                              : testing::AssertionFailure() << text;
}

TEST(Placement, SharesAreEqualAndSpreadOut) {
  EXPECT_EQ(layout(2, "", ""), "0-7 8-15");
  EXPECT_EQ(layout(3, "", ""), "0-3 4-7 10-13");
  EXPECT_EQ(layout(0, "", ""), "0-1 2-3 4-5 6-7 8-9 10-11 12-13 14-15");
}

TEST(Placement, LoneAndCrowdedJobsAreBoundOnlyOnRequest) {
  EXPECT_EQ(layout(1, "", ""), "");
  EXPECT_EQ(layout(9, "", ""), "");
  EXPECT_EQ(layout(2, "", "none"), "");
  EXPECT_EQ(layout(1, "", "core"), "0-1");
  EXPECT_EQ(layout(9, "", "core:overload-allowed"), "0-1 2-3 4-5 6-7 8-9 10-11 12-13 14-15 0-1");
}

TEST(Placement, RanksAreDealtOntoParts) {
  EXPECT_EQ(layout(4, "socket", ""), "0-3 8-11 4-7 12-15");
  EXPECT_EQ(layout(3, "package", "core"), "0-1 8-9 2-3");
  EXPECT_EQ(layout(0, "ppr:2:socket", "core"), "0-1 2-3 8-9 10-11");
  EXPECT_EQ(layout(2, "core", ""), "0-1 2-3");
  EXPECT_EQ(layout(3, "hwthread", ""), "0 1 2");
}

TEST(Placement, ARankCanAskForSeveralCores) {
  EXPECT_EQ(layout(0, "slot:PE=3", "core"), "0-5 6-11");
  EXPECT_EQ(layout(2, "", "core:2"), "0-3 4-7");
}

TEST(Placement, BindingWidensOrNarrowsAShare) {
  EXPECT_EQ(layout(4, "", "socket"), "0-7 0-7 8-15 8-15");
  EXPECT_EQ(layout(2, "", "hwthread"), "0 2");
}

TEST(Placement, AMissingLevelGivesWayToALargerOne) {
  EXPECT_EQ(layout(2, "", "l3cache"), "0-15 0-15");
}

TEST(Placement, OnlyUsableCpusCount) {
  EXPECT_EQ(layout(0, "", "", {1, 2, 3, 12}), "1 2-3 12");
  EXPECT_EQ(layout(2, "", "package", {1, 12}), "1 12");
}

TEST(Placement, FullPartsArePassedOver) {
  EXPECT_EQ(layout(4, "package", "core", {0, 2, 4, 12}), "0 12 2 4");
  EXPECT_EQ(layout_of("--map-by package:PE=2", "package:2 core:3 pu:1", {0, 1, 2, 3, 4, 5}),
            "0-1 3-4");
}

TEST(Placement, SeveralCoresForARankAreNotCutToThePartThatItIsMappedBy) {
  EXPECT_EQ(layout(2, "core:PE=2", ""), "0-3 4-7");
  EXPECT_EQ(layout(2, "hwthread:PE=3", ""), "0-2 3-5");
  EXPECT_EQ(layout(2, "socket:PE=2,span", "core"), "0-3 8-11");
  EXPECT_EQ(layout(2, "slot:PE=3", "socket"), "0-7 0-15");
}

TEST(Placement, MpichsCountsAreOfThePartThatIsNamed) {
  EXPECT_EQ(layout(2, "", "socket:2"), "0-15 0-15");
  EXPECT_EQ(layout(0, "core:2", "core"), "0-1 4-5 8-9 12-13");
  EXPECT_EQ(layout(2, "", "hwthread:2"), "0-1 2-3");
}

TEST(Placement, RanksForEachPartStayInItWhenCrowded) {
  EXPECT_EQ(layout(6, "ppr:5:socket", ""), "0-7 0-7 0-7 0-7 0-7 8-15");
  EXPECT_EQ(layout(3, "ppr:2:core", "core"), "0-1 0-1 2-3");
  EXPECT_EQ(layout(3, "ppr:2:core", "hwthread"), "0 1 2");
}

TEST(Placement, RankingReordersWhatTheMappingChose) {
  const std::string job = "-n 4 --bind-to core --map-by ";
  EXPECT_EQ(layout_of(job + "socket --rank-by slot"), "0-1 8-9 2-3 10-11");
  EXPECT_EQ(layout_of(job + "socket --rank-by core"), "0-1 2-3 8-9 10-11");
  EXPECT_EQ(layout_of(job + "package --rank-by fill", interleaved), "0,8 2,10 1,9 3,11");
  EXPECT_EQ(layout_of(job + "ppr:2:socket --rank-by socket"), "0-1 8-9 2-3 10-11");
  EXPECT_EQ(layout_of(job + "ppr:2:package --rank-by span"), "0-1 8-9 2-3 10-11");
  EXPECT_EQ(layout_of("-n 6 --map-by core --rank-by socket"), "0-1 8-9 2-3 10-11 4-5 6-7");
}

TEST(Placement, OpenMpisListsCountCoresAndMpichsCountCpus) {
  EXPECT_EQ(layout_of("--map-by pe-list=4,0-1:ordered", interleaved), "1,9 0,8 2,10");
  EXPECT_EQ(layout_of("--cpu-list 1,0 --bind-to cpu-list:ordered", interleaved), "2,10 0,8");
  EXPECT_EQ(layout_of("--map-by pe-list=1,2:ordered:hwtcpus", interleaved), "8 2");
  EXPECT_EQ(layout_of("--map-by pe-list=0-3:ordered:pe=2"), "0-3 4-7");
  EXPECT_EQ(layout_of("--map-by pe-list=4,5", interleaved), "1,9 3,11");
  EXPECT_EQ(layout_of("--cpu-set 4,5", interleaved), "4 5");
  EXPECT_EQ(layout_of("-bind-to user:4,0+2,5-7,4", interleaved), "4 0,2 5-7 4");
  EXPECT_EQ(layout_of("-n 3 -bind-to rr", interleaved), "0 1 2");
  EXPECT_EQ(layout_of("-n 3 -bind-to user:1,0 --oversubscribe"), "1 0 1");
}

TEST(Placement, ARankFileCountsCoresAsLstopoDoes) {
  EXPECT_EQ(slot("1"), "2,10");
  EXPECT_EQ(slot("0,4-5"), "0-1,3,8-9,11");
  EXPECT_EQ(slot("1:0-1"), "1,3,9,11");
  EXPECT_EQ(slot("0:0,2"), "0,4,8,12");
  EXPECT_EQ(slot("0:0;1:3"), "0,7-8,15");
  EXPECT_EQ(slot("0:0,1:3"), "0,7-8,15");
  EXPECT_EQ(slot("S1:C2"), "5,13");
  EXPECT_EQ(slot("1:*"), "1,3,5,7,9,11,13,15");
  EXPECT_EQ(slot("S0"), "0,2,4,6,8,10,12,14");
  EXPECT_EQ(slot("*"), "0-15");
  EXPECT_EQ(slot("1:1", {.threads_are_cores = true}), "9");
  EXPECT_EQ(slot("1", {}, {2, 3}), "2");
}

TEST(Placement, WhatCannotBeMetIsRefused) {
  EXPECT_TRUE(says(layout(9, "", "core"), "cannot bind 9 ranks to 1 core each"));
  EXPECT_TRUE(says(layout(17, "", "hwthread"), "this machine has 16"));
  EXPECT_TRUE(says(layout(1, "slot:PE=9", ""), "cannot bind 1 rank to 9 cores each"));
  EXPECT_TRUE(says(layout(3, "socket:PE=3", ""), "their package has 4"));
  EXPECT_TRUE(says(layout(0, "ppr:5:socket", "core"), "their package has 4"));
  EXPECT_TRUE(says(layout(5, "ppr:2:socket", ""), "has room for 4 ranks"));
  EXPECT_TRUE(says(layout(5, "ppr:2:socket", "none"), "has room for 4 ranks"));
  EXPECT_TRUE(says(layout(1, "", "socket:3"), "needs 3 of them, but there are 2"));
  EXPECT_TRUE(says(layout(3, "", "user:0,1"), "has room for 2"));
  EXPECT_TRUE(says(layout(1, "", "user:0,16"), "none of the CPUs 16 may be used"));
  EXPECT_TRUE(says(layout(1, "pe-list=8", ""), "there is no core 8"));
  EXPECT_TRUE(says(layout(1, "", "cpu-list:ordered"), "add --cpu-list"));
  EXPECT_TRUE(says(layout_of("--cpu-set 14-17"), "none of the CPUs 16-17 may be used"));
  EXPECT_TRUE(says(slot("0:4"), "there is no core 4; package 0 has 4"));
  EXPECT_TRUE(says(slot("2:0"), "there is no package 2"));
  EXPECT_TRUE(says(slot("0", {}, {2, 3}), "has the CPUs 0,8, but only 2-3 may be used"));
}

}  // namespace
}  // namespace weft::mpirun
