// Placement on a machine larger than the one at hand.
#include "machine/placement.hpp"

#include <gtest/gtest.h>

#include <numeric>

#include "command/policies.hpp"

namespace weft::mpirun {
namespace {

Cpus all_sixteen() {
  Cpus cpus(16);
  std::iota(cpus.begin(), cpus.end(), 0);
  return cpus;
}

/// Each rank's CPUs, on two packages of four cores with two threads each. With no `ranks`, the
/// default count is used.
std::string layout(int ranks, const std::string& map_by, const std::string& bind_to,
                   const Cpus& usable = all_sixteen()) {
  Command command;
  if (!map_by.empty()) {
    apply_mapping(command, map_by);
  }
  if (!bind_to.empty()) {
    apply_binding(command, bind_to);
  }
  const Machine machine(synthetic_topology("package:2 core:4 pu:2"), usable);
  ranks = ranks > 0 ? ranks : default_ranks(machine, command.mapping, command.binding);
  std::string text;
  for (const Cpus& cpus : place(ranks, machine, command.mapping, command.binding).ranks) {
    text += (text.empty() ? "" : " ") + describe(cpus);
  }
  return text;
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
  EXPECT_EQ(layout(9, "", "core"), "0-1 2-3 4-5 6-7 8-9 10-11 12-13 14-15 0-1");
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

}  // namespace
}  // namespace weft::mpirun
