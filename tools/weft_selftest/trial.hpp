// Testing one component: running its framework's checks, and judging what they reached.
#pragma once

#include <map>

#include "jobs.hpp"
#include "subjects.hpp"

namespace weft::selftest {

struct Outcome {
  enum class Kind {
    passed,
    passed_in_part,  ///< The component itself declined what some entries are for.
    not_tested,      ///< It declined altogether, and nobody asked for it.
    failed,
    hung
  };

  Kind kind;
  std::string remark;
};

/// What components did wrong in the checks of others, by their pages.
using Faults = std::map<int, std::string>;

/// Prints a line for each check, and what they reached. The ledger's `subject` is set. Entries may
/// be left unreached if `checks` are not all that the framework has.
Outcome try_subject(Jobs& jobs, const Subject& subject, std::span<const Check* const> checks,
                    Faults& faults);

}  // namespace weft::selftest
