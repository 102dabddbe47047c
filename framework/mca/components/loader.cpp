// Finding components' files, loading them, and checking what they say about themselves.
#include "mca/components/loader.hpp"

#include <dirent.h>
#include <dlfcn.h>
#include <link.h>
#include <ltdl.h>
#include <sys/stat.h>

#include <algorithm>
#include <climits>
#include <cstdio>
#include <cstring>
#include <map>
#include <memory>
#include <weft/error.hpp>
#include <weft/naming.hpp>

#include "mca/components/framework_kind.hpp"

namespace weft {
namespace {

/// The dynamic loader would hang on a pipe, and die of SIGBUS on a library that was cut short.
void check_whole_library(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) {
    fail(WEFT_ERR_OTHER, "{}", system_reason());
  }
  if (!S_ISREG(status.st_mode)) {
    fail(WEFT_ERR_OTHER, "it is not a regular file");
  }
  if (status.st_size == 0) {
    fail(WEFT_ERR_OTHER, "the file is empty (too short to be a shared library)");
  }
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rbe"),
                                                             std::fclose);
  if (!file && (errno == EMFILE || errno == ENFILE)) {
    throw Shortage(WEFT_ERR_OTHER, fmt::format("cannot load {}: {}", path, system_reason()));
  }
  ElfW(Ehdr) header{};
  if (file && std::fread(&header, sizeof header, 1, file.get()) == 1 &&
      std::memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 && header.e_ehsize == sizeof header &&
      header.e_shoff > static_cast<std::uint64_t>(status.st_size)) {
    fail(WEFT_ERR_OTHER, "the file is truncated; copy or build it again");
  }
}

const weft_component* describe_file(const std::string& path) {
  check_whole_library(path);
  // libltdl binds lazily, so that a missing symbol would crash the job later, and it calls every
  // failure "file not found". Asking the system first finds both, in its own words.
  if (dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL) == nullptr) {
    const std::string_view reason = dlerror();
    fail(WEFT_ERR_OTHER, "{}",
         reason.substr(reason.starts_with(path + ": ") ? path.size() + 2 : 0));
  }
  static const bool started = lt_dlinit() == 0;
  lt_dlhandle library = nullptr;
  if (lt_dladvise advice = nullptr; started && lt_dladvise_init(&advice) == 0) {
    lt_dladvise_local(&advice);
    lt_dladvise_resident(&advice);
    library = lt_dlopenadvise(path.c_str(), advice);
    lt_dladvise_destroy(&advice);
  }
  if (library == nullptr) {
    fail(WEFT_ERR_OTHER, "libltdl cannot open it");
  }
  void* describe = lt_dlsym(library, "weft_describe_component");
  if (describe == nullptr) {
    fail(WEFT_ERR_OTHER, "it is no Weft component: it lacks the symbol weft_describe_component");
  }
  return reinterpret_cast<decltype(&weft_describe_component)>(describe)();
}

void check_version(std::string_view interface, weft_version theirs, weft_version ours) {
  if (theirs.major != ours.major) {
    fail(
        WEFT_ERR_OTHER,
        "it was built for version {} of the {} interface, and this Weft has version {}; rebuild it",
        version_text(theirs), interface, version_text(ours));
  }
}

void check_table(const void* table, const FrameworkKind& kind) {
  if (table == nullptr) {
    fail(WEFT_ERR_OTHER, "it has no {} table", kind.name);
  }
  const std::size_t size = *static_cast<const std::size_t*>(table);
  if (size < kind.required_end) {
    fail(WEFT_ERR_OTHER, "its {} table has {} bytes, and the required entries take {}", kind.name,
         size, kind.required_end);
  }
  for (std::size_t at = kind.required_begin; at < kind.required_end; at += sizeof(void*)) {
    void* entry = nullptr;
    std::memcpy(&entry, static_cast<const std::byte*>(table) + at, sizeof entry);
    if (entry == nullptr) {
      fail(WEFT_ERR_OTHER, "its {} table lacks the required entry at byte {}", kind.name, at);
    }
  }
}

void check_counters(const weft_component& descriptor) {
  for (std::size_t index = 0; index < descriptor.counter_count; ++index) {
    const weft_counter* counter = descriptor.counters;
    if (counter == nullptr || counter[index].name == nullptr || counter[index].value == nullptr ||
        counter[index].help == nullptr || counter[index].kind > WEFT_COUNTER_LEVEL) {
      fail(WEFT_ERR_OTHER, "its counter {} lacks its name, kind, help or value", index);
    }
  }
}

/// The one place where a component is held against the core's versions.
weft_component checked_descriptor(const std::string& path, const Component& expected) {
  const FrameworkKind* kind = find_framework(expected.framework);
  if (kind == nullptr || expected.name.empty()) {
    fail(WEFT_ERR_OTHER, "its name is not mca_FRAMEWORK_NAME.so with a framework of this Weft");
  }
  const weft_component* given = describe_file(path);
  if (given == nullptr || given->size < offsetof(weft_component, framework)) {
    fail(WEFT_ERR_OTHER, "weft_describe_component returned no descriptor");
  }
  weft_component full{};
  std::memcpy(&full, given, std::min(given->size, sizeof full));
  check_version("base", full.base_version, WEFT_BASE_VERSION);
  check_version(kind->name, full.framework_version, kind->version);
  if (full.framework == nullptr || full.name == nullptr || full.open == nullptr ||
      (full.parameters == nullptr && full.parameter_count > 0)) {
    fail(WEFT_ERR_OTHER, "its descriptor lacks its framework, name, parameters or 'open'");
  }
  if (expected.framework != full.framework || expected.name != full.name) {
    fail(WEFT_ERR_OTHER, "it holds the {0} component {1}; rename it to mca_{0}_{1}.so",
         full.framework, full.name);
  }
  check_table(full.table, *kind);
  check_counters(full);
  return full;
}

std::vector<Parameter> declared_parameters(const weft_component& descriptor) {
  const std::string prefix = fmt::format("{}_{}_", descriptor.framework, descriptor.name);
  const std::string priority = std::to_string(descriptor.priority);
  std::vector<Parameter> parameters;
  parameters.emplace_back(
      descriptor.framework, descriptor.name, prefix,
      weft_parameter{"priority", WEFT_PARAMETER_INTEGER, 3, priority.c_str(),
                     "Of the components that can do a job, the highest priority gets it.", INT_MIN,
                     INT_MAX});
  if (descriptor.first_tag != nullptr) {
    const std::string range = std::to_string(stable_hash(prefix) % tag_ranges);
    parameters.emplace_back(
        descriptor.framework, descriptor.name, prefix,
        weft_parameter{"tag_range", WEFT_PARAMETER_INTEGER, 9, range.c_str(),
                       "Which range of message tags the component has. Change it only if Weft says "
                       "that two clash, and then for every process that may connect.",
                       0, tag_ranges - 1});
  }
  for (const weft_parameter& each : std::span(descriptor.parameters, descriptor.parameter_count)) {
    parameters.emplace_back(descriptor.framework, descriptor.name, prefix, each);
  }
  return parameters;
}

}  // namespace

std::string version_text(weft_version version) {
  return fmt::format("{}.{}.{}", version.major, version.minor, version.patch);
}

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
      const weft_component descriptor = checked_descriptor(copy.path, component);
      std::vector<Parameter> parameters = declared_parameters(descriptor);
      component.descriptor = descriptor;
      component.aliases = list_items(descriptor.aliases);
      const Names borrowed = list_items(descriptor.borrowed_aliases);
      component.aliases.insert(component.aliases.end(), borrowed.begin(), borrowed.end());
      component.loaded = &copy;
      return parameters;
    } catch (const Shortage&) {
      throw;
    } catch (const Error& error) {
      copy.problem = error.what();
    }
  }
  return {};
}

}  // namespace weft
