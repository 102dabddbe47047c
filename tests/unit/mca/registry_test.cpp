// The registry over the build's own components: what it loads, and what the audit says.
#include <gtest/gtest.h>

#include <weft/error.hpp>

#include "mca/components/audit.hpp"
#include "mca/components/selection.hpp"

namespace weft {
namespace {

Names tried_components(Registry& registry) {
  Names names;
  for (const Component& component : registry.components()) {
    if (component.tried) {
      names.push_back(component.framework + '_' + component.name);
    }
  }
  return names;
}

TEST(Registry, LoadsOnlyWhatIsAskedAbout) {
  Registry registry(WEFT_BUILD, {{{"runtime_spin_time", "5"}, {"coll", "^shm"}}});
  EXPECT_EQ(registry.at("runtime_spin_time").value.number, 5);
  EXPECT_EQ(tried_components(registry), Names());
  apply_component_list(registry, "coll");
  EXPECT_EQ(tried_components(registry), (Names{"coll_basic", "coll_hierarchy"}));
  registry.at("dt_engine_priority");
  EXPECT_EQ(tried_components(registry), (Names{"coll_basic", "coll_hierarchy", "dt_engine"}));
}

TEST(Registry, SettingsThatMpirunCheckedCostARankNothing) {
  Registry registry(WEFT_BUILD, {{{.name = "misspelt", .value = "1", .checked = true}}});
  EXPECT_EQ(audit(registry).warnings, Names());
  EXPECT_EQ(tried_components(registry), Names());
}

TEST(Registry, ABadValueThrowsOnlyForWhoeverReadsIt) {
  Registry registry(WEFT_BUILD, {{{"runtime_spin_time", "-1"}}});
  EXPECT_EQ(registry.at("runtime_virtual_nodes").value.number, 0);
  EXPECT_THROW(registry.at("runtime_spin_time"), Error);
  EXPECT_THROW(registry.at("never_declared"), Error);
}

TEST(Registry, APmlYieldsOnlyToAStrongerBtlList) {
  Registry level(WEFT_BUILD, {{{"pml", "ucx"}, {"btl", "shm"}}});
  EXPECT_EQ(level.at("btl").value.text, "ucx");
  Registry stronger(WEFT_BUILD, {{{"pml", "ucx"}, {"btl", "shm", Source::command_line}}});
  EXPECT_EQ(stronger.at("btl").value.text, "shm");
  Registry undone(WEFT_BUILD, {{{"pml", "ucx"}, {"pml", "ob1", Source::command_line}}});
  EXPECT_EQ(undone.at("btl").value.text, "");
}

TEST(Audit, ABadValueThatIsOutrankedOnlyWarns) {
  Registry registry(WEFT_BUILD, {{{"runtime_spin_time", "long"},
                                  {"runtime_spin_time", "5", Source::command_line}}});
  const Findings findings = audit(registry);
  EXPECT_EQ(findings.errors, Names());
  ASSERT_EQ(findings.warnings.size(), 1U);
  EXPECT_TRUE(findings.warnings[0].ends_with("using '5' (command line)"));
}

TEST(Audit, AnOverrideThatAgreesIsSilent) {
  Registry registry(WEFT_BUILD, {{{"p2p_eager_credit", "64k"},
                                  {"p2p_eager_credit", "65536", Source::override_file, "f", 1}}});
  EXPECT_EQ(audit(registry).warnings, Names());
}

}  // namespace
}  // namespace weft
