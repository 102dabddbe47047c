// Lists the folders of the search path, and tries each copy of a component in turn.
#include "mca/components/loader.hpp"

#include <dirent.h>

#include <algorithm>
#include <map>
#include <memory>

#include "mca/components/crash_notice.hpp"
#include "mca/components/descriptor.hpp"
#include "mca/components/library.hpp"
#include "mca/components/stray_exception.hpp"

namespace weft {
namespace {

/// Changes `component` only if the copy is sound.
std::vector<Parameter> load_copy(const std::string& path, Component& component) {
  const FrameworkKind* kind = find_framework(component.framework);
  if (kind == nullptr || component.name.empty()) {
    fail(WEFT_ERR_OTHER, "its name is not mca_FRAMEWORK_NAME.so with a framework of this Weft");
  }
  const auto crashed = [&](std::string_view where) {
    return fmt::format("weft: the component {} crashed {}; remove it, or use --mca {} ^{}", path,
                       where, component.framework, component.name);
  };
  CrashNotice notice(crashed("as it was loaded"));
  void* describe = load_symbol(path, "weft_describe_component");
  if (describe == nullptr) {
    fail(WEFT_ERR_OTHER, "it is no Weft component: it lacks the symbol weft_describe_component");
  }
  notice.say_instead(crashed("in weft_describe_component, or gave a descriptor that is not valid"));
  const weft_component descriptor = checked_descriptor(
      naming_exceptions("weft_describe_component",
                        reinterpret_cast<decltype(&weft_describe_component)>(describe)),
      *kind, component.name);
  std::vector<Parameter> parameters = declared_parameters(descriptor);
  component.descriptor = descriptor;
  component.aliases = list_items(descriptor.aliases);
  const Names borrowed = list_items(descriptor.borrowed_aliases);
  component.aliases.insert(component.aliases.end(), borrowed.begin(), borrowed.end());
  if (descriptor.borrowed_list != nullptr) {
    Names words = list_items(descriptor.borrowed_list, '=');
    words.resize(2);
    component.borrowed_list = {words[0], words[1]};
  }
  return parameters;
}

}  // namespace

std::string Component::failure() const {
  return fmt::format("{} cannot be loaded: {}", copies.front().path, copies.front().problem);
}

std::vector<Component> find_components(const Names& folders) {
  std::map<std::string, Component> found;
  for (auto folder = folders.begin(); folder != folders.end(); ++folder) {
    const std::unique_ptr<DIR, int (*)(DIR*)> listing(opendir(folder->c_str()), closedir);
    if (!listing || std::find(folders.begin(), folder, *folder) != folder) {
      continue;
    }
    while (const dirent* entry = readdir(listing.get())) {
      const std::string file = entry->d_name;
      if (file.starts_with("mca_") && file.ends_with(".so")) {
        const std::string stem = file.substr(4, file.size() - 7);
        Component& component = found[stem];
        component.framework = stem.substr(0, stem.find('_'));
        component.name = stem.substr(std::min(component.framework.size() + 1, stem.size()));
        component.copies.push_back({*folder + '/' + file});
      }
    }
  }
  std::vector<Component> components;
  components.reserve(found.size());
  for (auto& [stem, component] : found) {
    components.push_back(std::move(component));
  }
  return components;
}

std::vector<Parameter> load_component(Component& component) {
  for (ComponentFile& copy : component.copies) {
    try {
      std::vector<Parameter> parameters = load_copy(copy.path, component);
      component.loaded = &copy;
      return parameters;
    } catch (const Shortage&) {
      throw;
    } catch (const std::bad_alloc&) {
      throw;
    } catch (const std::exception& error) {
      copy.problem = error.what();
    }
  }
  return {};
}

}  // namespace weft
