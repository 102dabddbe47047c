// Running each check as a job of its own, so that a crash or a hang has a name.
#pragma once

#include <filesystem>

#include "checks/catalog.hpp"
#include "mca/parameters/launch_options.hpp"
#include "relay/ledger.hpp"

namespace weft::selftest {

struct JobOptions {
  std::vector<NamedValue> parameters;
  int ranks = 3;
  int timeout = 30;
  /// Where the folder for files is made.
  std::filesystem::path folder;
};

/// A signal has asked this program to end. Unwinding removes the folder for files.
struct Interrupted {
  int signal;
};

class Jobs {
 public:
  enum class Ending {
    passed,
    failed,
    hung,
    spoiled  ///< It failed by the fault of a component that is not its subject. See `culprit`.
  };

  explicit Jobs(JobOptions options);
  Jobs(const Jobs&) = delete;
  Jobs& operator=(const Jobs&) = delete;
  ~Jobs();

  Ledger& ledger() { return ledger_; }

  /// Why the check cannot run here, or nothing.
  std::string obstacle_to(const Check& check) const;
  /// May throw Interrupted.
  Ending run(const Check& check);
  /// The page of the component that spoiled the last job.
  int culprit() const { return ledger_.signals.culprit; }

  /// Whether a btl can join two pretend nodes.
  bool has_network = false;

 private:
  std::vector<std::string> command_for(const Check& check) const;

  JobOptions options_;
  std::string ledger_path_;
  Ledger& ledger_;
  std::string folder_;
};

}  // namespace weft::selftest
