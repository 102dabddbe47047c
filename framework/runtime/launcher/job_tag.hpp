// Learning which job a spawn has started. PRRTE 3.0 answers a spawn again when its job ends, and a
// spawn that is then under way on that host takes the old job's name for its own answer. So the new
// job is given a process set, whose members PRRTE announces before it starts them.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "runtime/launcher/pmix.hpp"

namespace weft::launcher {

class JobTag {
 public:
  JobTag();
  JobTag(const JobTag&) = delete;
  ~JobTag();

  /// Of the process set.
  const std::string& name() const { return name_; }
  /// The job's namespace, or nothing if PRRTE does not announce the set in time.
  std::optional<std::string> await_job() const;

  /// For PMIx's thread, with the details of PMIX_PROCESS_SET_DEFINE.
  static void note_set(std::span<const pmix_info_t> details);

 private:
  std::string name_;
};

}  // namespace weft::launcher
