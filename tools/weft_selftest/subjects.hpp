// Which components there are to test.
#pragma once

#include <string>
#include <vector>

#include "mca/parameters/launch_options.hpp"

namespace weft::selftest {

struct Subject {
  std::string framework;
  std::string name;
  std::string origin;  ///< Its version and file.
  /// The parameters name it or set its priority, so another may not stand in for it.
  bool asked_for = false;
  bool is_network = false;  ///< A btl that leaves the node.
  /// Why its file cannot be loaded, if so.
  std::string failure;

  std::string title() const { return name.empty() ? framework : framework + ' ' + name; }
};

/// The components that the parameters allow, as the ranks will find them. Throws if a parameter is
/// wrong.
std::vector<Subject> find_subjects(const std::vector<NamedValue>& parameters);

}  // namespace weft::selftest
