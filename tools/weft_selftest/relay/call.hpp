// One call from the core to a component: counting it, and holding it to the rules of <weft/base.h>.
#pragma once

#include <fmt/core.h>
#include <weft/host.h>

#include <string>

#include "relay/ledger.hpp"

/// For a static_assert that stops the build when a table has grown and the selftest has not.
#define WEFT_ENDS_WITH(Table, entry) (sizeof(Table) == offsetof(Table, entry) + sizeof(void*))

namespace weft::selftest {

/// What an entry may answer apart from an error class. One that returns no status has none of them.
enum Answer : unsigned {
  ok = 1,
  pending = 2,
  retry = 4,
  declined = 8,
  declined_quietly = 16  ///< With no need of a reason.
};

struct Rule {
  unsigned answers = 0;
  const char* after = "";  ///< See Tally.
  bool vital = false;
};

struct Entry {
  const Page* page = nullptr;
  Tally* tally = nullptr;
  Rule rule;
};

/// The core's own services. They are known from the first `query` of a component on.
const weft_host& core();
/// Also starts to name the entry in which a rank crashes, since the core has its handler by now.
void meet_core(const weft_host* services);

class WatchedCompletion;

/// Lives for as long as the component's entry runs.
class Call {
 public:
  explicit Call(const Entry& entry);
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call();

  /// The entry that this thread is in, or null.
  static const Entry* current();

  /// What the component gets for an argument.
  weft_completion* pass(weft_completion* completion);
  template <class Argument>
  Argument pass(Argument argument) {
    return argument;
  }

  /// Judges and counts an entry's answer.
  void answered(weft_status status);

  /// While this lives, the thread counts as being in no entry.
  class Pause {
   public:
    Pause();
    Pause(const Pause&) = delete;
    Pause& operator=(const Pause&) = delete;
    ~Pause();

   private:
    const Entry* paused_;
  };

 private:
  const Entry& entry_;
  const Entry* outer_;
  std::string earlier_reason_;
  unsigned answers_;
  WatchedCompletion* completion_ = nullptr;
};

/// Counts an answer that is known to be legal.
void count_answer(Tally& tally, weft_status status);

/// From now on, the ledger is told whose fault a failure is.
void record_blame_in(Ledger& ledger);
/// If the job fails, that is this component's fault, unless another was accused earlier.
void accuse(const Page& page);

/// Prints a line that names this rank, and fails the job. The fault is the subject's.
[[noreturn]] void end_rank(std::string_view problem);

/// Fails the job. `problem` follows the component's name, and the entry's if one of its own runs.
[[noreturn]] void blame(const Page& page, std::string_view problem);

/// Fails the job for the exception that is being handled, which has left the running entry.
[[noreturn]] void blame_exception();

/// Fails the job unless a promise holds. `problem` continues "btl NAME's 'ENTRY' ...".
void blame_unless(bool holds, const Entry& entry, std::string_view problem);

/// The same, for the entry that is running.
inline void blame_unless(bool holds, std::string_view problem) {
  blame_unless(holds, *Call::current(), problem);
}

/// Once all work is over, no completion may be outstanding.
void require_all_completions();

}  // namespace weft::selftest
