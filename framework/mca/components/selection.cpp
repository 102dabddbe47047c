// Reads "a,b" and "^a,b", and holds them against the components that are installed.
#include "mca/components/selection.hpp"

#include <algorithm>
#include <weft/error.hpp>

#include "mca/components/framework_kind.hpp"
#include "mca/parameters/foreign.hpp"
#include "support/suggestion.hpp"

namespace weft {
namespace {

class ComponentList {
 public:
  ComponentList(Registry& registry, const FrameworkKind& kind) : registry_(registry), kind_(kind) {
    for (Component& component : registry.components()) {
      if (component.framework == kind.name) {
        installed_.push_back(&component);
      }
    }
    if (const Assignment* list = registry.at(kind.name).winner()) {
      parse(*list);
    }
    if (!excludes_) {
      std::for_each(names_.begin(), names_.end(), [&](const std::string& name) { require(name); });
    }
  }

  std::vector<Verdict> verdicts() {
    std::vector<Verdict> all;
    all.reserve(installed_.size());
    for (Component* component : installed_) {
      all.push_back(judge(*component));
    }
    return all;
  }

  std::string remark() {
    if (absent_.empty()) {
      return remark_;
    }
    Names others;
    for (const Verdict& verdict : verdicts()) {
      if (verdict.standing == Verdict::Standing::last_resort) {
        others.push_back(verdict.component->name);
      }
    }
    return fmt::format(
        "ignoring {} in {}: Weft has no such component{}", joined(absent_), setting_,
        others.empty() ? ""
                       : ", and uses " + joined(others, " or ") + " where the rest cannot serve");
  }

 private:
  void parse(const Assignment& list) {
    setting_ = list.as_written();
    is_foreign_ = list.source == Source::foreign_variable;
    list_name_ = is_foreign_ ? kind_.name : list.name;
    const Names items = list_items(list.value);
    excludes_ = items.empty() || items.front().starts_with('^');
    for (const std::string& item : items) {
      const bool marked = item.starts_with('^');
      if (marked && !excludes_) {
        const std::string mistake =
            setting_ +
            " both includes and excludes; write 'a,b' for only those, or '^a,b' for all others";
        if (!is_foreign_) {
          fail(WEFT_ERR_ARG, "{}", mistake);
        }
        remark_ = "ignoring a variable: " + mistake;
        names_.clear();
        excludes_ = true;
        return;
      }
      names_.emplace_back(trimmed(std::string_view(item).substr(marked ? 1 : 0)));
    }
  }

  const Component* known_as(const std::string& name) {
    for (Component* component : installed_) {
      if (component->name == name) {
        registry_.load(*component);
        return component;
      }
    }
    for (Component* component : installed_) {
      if (registry_.load(*component) && has_name(component->aliases, name)) {
        return component;
      }
    }
    return nullptr;
  }

  void require(const std::string& name) {
    if (name == kind_.built_in) {
      return;
    }
    const Component* component = known_as(name);
    if (component == nullptr && may_be_absent(name)) {
      absent_.push_back(in_quotes(name));
    } else if (component == nullptr) {
      fail(WEFT_ERR_ARG, "unknown {} component {} in {}; {}{}", list_name_, in_quotes(name),
           setting_, alternatives(), suggestion(name, spellings()));
    } else if (component->loaded == nullptr && !is_foreign_) {
      fail(WEFT_ERR_ARG, "{} asks for the component {}, but {}", setting_, name,
           component->failure());
    }
  }

  bool may_be_absent(const std::string& name) {
    const auto is_usable = [&](const std::string& other) {
      return other == kind_.built_in || known_as(other) != nullptr;
    };
    return is_foreign_ ||
           (is_foreign_component(kind_.name, name) && std::ranges::any_of(names_, is_usable));
  }

  Names spellings() const {
    Names all;
    if (!kind_.built_in.empty()) {
      all.emplace_back(kind_.built_in);
    }
    for (const Component* each : installed_) {
      all.push_back(each->name);
      all.insert(all.end(), each->aliases.begin(), each->aliases.end());
      if (each->borrowed_list.name == list_name_) {
        all.push_back(each->borrowed_list.value);
      }
    }
    return all;
  }

  std::string alternatives() const {
    Names usable;
    Names broken;
    const bool borrowed = list_name_ != kind_.name;
    for (const Component* each : installed_) {
      if (const auto& [name, open_choice] = each->borrowed_list;
          name == list_name_ && !has_name(usable, open_choice)) {
        usable.insert(usable.begin(), open_choice);
      }
      const std::string aliases =
          each->aliases.empty() || borrowed ? "" : " (or " + joined(each->aliases) + ")";
      (each->loaded != nullptr ? usable : broken).push_back(each->name + aliases);
    }
    if (!kind_.built_in.empty() && !borrowed) {
      usable.emplace_back(kind_.built_in);
    }
    return (usable.empty() ? "there are none" : "choose from " + joined(usable)) +
           (broken.empty() ? "" : "; weft_info says why these do not load: " + joined(broken));
  }

  /// Null if the list has none of the component's aliases.
  const std::string* listed_alias(const Component& component) const {
    const auto found = std::find_first_of(names_.begin(), names_.end(), component.aliases.begin(),
                                          component.aliases.end());
    return found == names_.end() ? nullptr : &*found;
  }

  /// For a list that was written with another library's components in mind.
  Verdict judge_leniently(Component& component) {
    using enum Verdict::Standing;
    const bool loads = registry_.load(component);
    const bool listed = has_name(names_, component.name) || listed_alias(component) != nullptr;
    const std::string reason = (excludes_ ? "excluded by " : "not listed in ") + setting_;
    if (listed == excludes_) {
      return {&component, loads ? last_resort : refused, reason};
    }
    return loads ? Verdict{&component} : Verdict{&component, broken, component.failure()};
  }

  Verdict judge(Component& component) {
    using enum Verdict::Standing;
    if (is_foreign_ || !absent_.empty()) {
      return judge_leniently(component);
    }
    const bool named = has_name(names_, component.name);
    if (!excludes_) {
      return named || listed_alias(component) != nullptr
                 ? Verdict{&component}
                 : Verdict{&component, refused, "not listed in " + setting_};
    }
    // One that is excluded by its own name is not even loaded, in case loading is what fails.
    if (named) {
      return {&component, refused, "excluded by " + setting_};
    }
    if (!registry_.load(component)) {
      return {&component, broken, component.failure()};
    }
    for (const std::string& alias : list_items(component.descriptor.aliases)) {
      if (has_name(names_, alias) && has_name(component.aliases, alias)) {
        return {&component, refused, "excluded by " + setting_};
      }
    }
    if (const std::string* alias = listed_alias(component)) {
      return {&component, last_resort,
              fmt::format("{} excludes only its alias '{}'; '^{}' would remove it", setting_,
                          *alias, component.name)};
    }
    return {&component};
  }

  Registry& registry_;
  const FrameworkKind& kind_;
  std::vector<Component*> installed_;
  Names names_;
  Names absent_;  ///< Those of `names_` that no component has, in quotes.
  bool excludes_ = true;
  bool is_foreign_ = false;
  std::string remark_;
  std::string list_name_;
  std::string setting_;
};

ComponentList list_of(Registry& registry, std::string_view framework) {
  const FrameworkKind* kind = find_framework(framework);
  if (kind == nullptr) {
    fail(WEFT_ERR_INTERN, "there is no framework {}", in_quotes(framework));
  }
  return {registry, *kind};
}

}  // namespace

std::vector<Verdict> apply_component_list(Registry& registry, std::string_view framework) {
  return list_of(registry, framework).verdicts();
}

std::string remark_on_component_list(Registry& registry, std::string_view framework) {
  return list_of(registry, framework).remark();
}

Names variable_prefixes(Registry& registry) {
  Names prefixes;
  for (const FrameworkKind& kind : framework_kinds()) {
    for (const Verdict& verdict : apply_component_list(registry, kind.name)) {
      const Names own = list_items(verdict.component->descriptor.variable_prefixes);
      prefixes.insert(prefixes.end(), own.begin(), own.end());
    }
  }
  return prefixes;
}

}  // namespace weft
