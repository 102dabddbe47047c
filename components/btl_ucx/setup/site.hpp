// Which of UCX's variables the site or the user has set, in the environment or in a ucx.conf.
// Weft's defaults reach UCX through the environment, where they would beat the files, and UCX reads
// some while it loads. So the files are read here too, for their names alone.
#pragma once

#include <filesystem>
#include <set>
#include <string>

namespace weft::ucx {

class Site {
 public:
  /// Reads the files that a UCX in `library_folder` reads.
  explicit Site(const std::filesystem::path& library_folder);

  /// A line counts even if its section of the file is for another model of machine.
  bool sets(const std::string& variable) const { return names_.contains(variable); }

 private:
  void read(const std::filesystem::path& folder);

  std::set<std::string> names_;
};

}  // namespace weft::ucx
