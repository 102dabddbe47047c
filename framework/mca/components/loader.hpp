// Finding components' files, and loading them.
#pragma once

#include "mca/components/elf_file.hpp"
#include "mca/parameters/parameter.hpp"

namespace weft {

struct ComponentFile {
  std::string path;
  std::string problem;  ///< Why it could not be loaded, if that was tried.
};

/// Everything on the search path under one name. The first copy that loads is used: those before
/// it have a problem, and those after it are shadowed.
struct Component {
  std::string framework;
  std::string name;
  std::vector<ComponentFile> copies;

  bool tried = false;
  const ComponentFile* loaded = nullptr;
  weft_component descriptor{};  ///< What an older, shorter descriptor lacks is zero.
  Names aliases;                ///< Borrowed ones too.
  NamedValue borrowed_list;     ///< The parameter, and its value that chooses nothing; or empty.

  /// Why the first copy could not be loaded, with its path.
  std::string failure() const;
};

/// Lists the folders, and loads nothing. The result is in order of framework and name.
std::vector<Component> find_components(const Names& folders);

/// Returns the parameters of the copy that loaded, if one did. Files are never unloaded. It may
/// throw a Shortage.
std::vector<Parameter> load_component(Component& component);

}  // namespace weft
