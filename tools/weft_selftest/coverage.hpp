// Reading a component's page of the ledger: what the checks reached, what they missed, and why.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "relay/ledger.hpp"

namespace weft::selftest {

/// An entry that the component offers, and that never succeeded.
struct Gap {
  enum class Cause {
    needless,  ///< See Tally.
    declined,  ///< The component turned down the entry itself, or one that leads to it.
    other
  };

  std::string entry;
  Cause cause;
  std::string why;
  bool was_called = false;
};

struct Coverage {
  std::vector<std::string> reached;
  std::vector<Gap> gaps;
};

Coverage coverage_of(const Page& page);

/// Why the component's `query` or `open` did not succeed on every rank, if so.
std::optional<Gap> find_failed_start(const Page& page);
/// Why it turned down every peer, communicator, window or file, if so.
std::optional<Gap> find_total_refusal(const Page& page);

/// For a job that hung: the entries that had not returned or completed, as sentences. Forgets them.
std::vector<std::string> take_unfinished(Page& page);

}  // namespace weft::selftest
