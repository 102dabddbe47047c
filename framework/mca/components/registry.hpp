// Every parameter and component that this process can know. A component's file is loaded only when
// something asks about it.
#pragma once

#include <deque>
#include <mutex>

#include "mca/components/loader.hpp"

namespace weft {

/// References to its parameters and components stay valid for as long as it lives.
class Registry {
 public:
  Registry(const std::string& prefix, Sources sources);
  Registry(const Registry&) = delete;
  Registry& operator=(const Registry&) = delete;

  const Sources& sources() const { return sources_; }
  const Names& search_path() const { return search_path_; }
  /// The assignments that make up the search path, strongest first.
  const std::vector<const Assignment*>& path_parts() const { return path_parts_; }

  /// By name or synonym; null if nothing declares it.
  const Parameter* find(std::string_view name);
  /// Loads nothing, so it knows only the components that have been.
  bool declares(std::string_view name) { return find_loaded(name) != nullptr; }
  /// Throws if nothing declares it, or if it was given a bad value.
  const Parameter& at(std::string_view name);
  /// Loads every component. Positions never change, so they can serve as indices.
  const std::deque<Parameter>& all_parameters();

  /// Gives a parameter a value that outranks all but an administrator's, for which it returns
  /// false. Throws if the value is bad.
  bool set_from_program(const Parameter& parameter, const std::string& text);

  /// Whether loaded yet or not.
  std::vector<Component>& components();
  /// Tries once, unless that ends in a Shortage, and says whether the component is usable.
  bool load(Component& component);

 private:
  Parameter* find_loaded(std::string_view name);
  /// By its own name.
  bool is_excluded(const Component& component);
  void declare(Parameter parameter);
  void gather_assignments(Parameter& parameter) const;
  void look_for_borrowed_list(std::string_view framework);
  void declare_borrowed_list(const Component& component);

  /// Any thread may read a setting, which may load a component. `loading_` is taken first, and
  /// only it is held while a file is loaded.
  std::recursive_mutex mutex_;
  std::recursive_mutex loading_;
  Sources sources_;
  std::deque<Assignment> from_program_;
  std::vector<const Assignment*> path_parts_;
  Names search_path_;
  std::deque<Parameter> parameters_;
  std::optional<std::vector<Component>> components_;
};

/// This process's registry. The first call reads the sources, with `mpirun`'s options if given.
Registry& process_registry(const LaunchOptions* options = nullptr);

}  // namespace weft
