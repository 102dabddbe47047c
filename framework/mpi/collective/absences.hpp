// Ending a job in which a coll component serves a call on a communicator that has a rank without
// it. Those ranks would take each other's calls for different ones. They cannot agree beforehand,
// since a nonblocking call may not wait, so they learn of it from each other's forewords.
#pragma once

#include <weft/services/messages.h>
#include <weft/services/progress.h>

#include <map>
#include <vector>

#include "mca/framework.hpp"
#include "mpi/communicator/communicator.hpp"
#include "support/immortal.hpp"

namespace weft {

class Absences : private weft_listener, private weft_progress_hook {
 public:
  /// A component that is attached to a communicator. One that declines every call does no harm.
  struct Use {
    const Candidate* component;
    /// How many calls it has served there, or is busy with.
    const std::uint64_t* calls;
  };

  Absences() : weft_listener{hear}, weft_progress_hook{.poll = watch, .descriptor = -1} {}

  /// Comes once every coll component has been opened, or has refused. Only the first call counts.
  void start();
  void note_attached(const Communicator& communicator, Use use);
  void forget(const Communicator& communicator);
  void end_job_if_served() const;
  /// Whether a call may fail here because this is the rank that lacks a component.
  bool others_may_have_more() const { return heard_of_more_ || falls_short_of_supply("coll"); }

 private:
  struct Absence {
    const Candidate* component;
    weft_process_name process;
  };
  struct Danger {
    const Communicator* communicator;
    Use use;
    weft_process_name lacking;
  };

  static weft_status hear(weft_listener* self, int source, int tag, const void* payload,
                          std::size_t size);
  static int watch(weft_progress_hook* self);
  void add(Absence absence);
  void compare(const Communicator& communicator, Use use, Absence absence);

  bool started_ = false;
  bool heard_of_more_ = false;
  /// Only those of components that are open here.
  std::vector<Absence> elsewhere_;
  std::multimap<const Communicator*, Use> attached_;
  /// The watch is added while there are any.
  std::vector<Danger> dangers_;
};

inline Immortal<Absences> absences;

}  // namespace weft
