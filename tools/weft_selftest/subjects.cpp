// Asks the library's own loader, of which this program has a copy.
#include "subjects.hpp"

#include <weft/btl.h>

#include "mca/components/audit.hpp"
#include "mca/components/descriptor.hpp"
#include "mca/components/framework_kind.hpp"
#include "mca/components/selection.hpp"

namespace weft::selftest {
namespace {

bool is_asked_for(Registry& registry, const Component& component) {
  const Names list = list_items(registry.at(component.framework).value.text);
  const std::string priority = fmt::format("{}_{}_priority", component.framework, component.name);
  return (!list.empty() && !list.front().starts_with('^')) ||
         registry.at(priority).winner() != nullptr;
}

bool is_network(const Component& component) {
  return component.framework == "btl" &&
         static_cast<const weft_btl*>(component.descriptor.table)->reach == WEFT_BTL_NETWORK;
}

}  // namespace

std::vector<Subject> find_subjects(const std::vector<NamedValue>& parameters) {
  const LaunchOptions options{parameters};
  Registry& registry = process_registry(&options);
  if (const Findings findings = audit(registry); !findings.errors.empty()) {
    fail(WEFT_ERR_ARG, "{}", joined(findings.errors, "; and "));
  }
  std::vector<Subject> subjects;
  for (const FrameworkKind& kind : framework_kinds()) {
    for (const auto& [component, standing, reason] : apply_component_list(registry, kind.name)) {
      const bool allowed = standing == Verdict::Standing::allowed;
      if (allowed && component->loaded == &component->copies.front()) {
        subjects.push_back({kind.name, component->name,
                            fmt::format("{}, {}", version_text(component->descriptor.version),
                                        component->loaded->path),
                            is_asked_for(registry, *component), is_network(*component)});
      } else if (allowed || standing == Verdict::Standing::broken) {
        subjects.push_back(
            {.framework = kind.name, .name = component->name, .failure = component->failure()});
      }
    }
  }
  return subjects;
}

}  // namespace weft::selftest
