// The coll components that serve one communicator, and offering a call to them.
#pragma once

#include <weft/coll.h>

#include <vector>
#include <weft/plugin.hpp>

#include "mca/answers.hpp"
#include "mpi/communicator/communicator.hpp"
#include "p2p/waiting/wait.hpp"

namespace weft {

/// Made at a communicator's first collective, or when its hints must be settled.
class Selection final : public Extension {
 public:
  struct Attachment {
    weft_coll_module* module;
    weft_coll table;
    /// Those that it has served, or is busy with.
    mutable std::uint64_t calls = 0;
  };

  /// A nonblocking or persistent call, and the component that made it.
  struct Planned {
    const weft_coll* table;
    weft_coll_plan* plan;
  };

  explicit Selection(const Communicator& communicator)
      : communicator_(communicator), reported_(communicator.context()) {}
  Selection(const Selection&) = delete;
  Selection& operator=(const Selection&) = delete;
  ~Selection() override;

  /// Carries out a blocking call.
  [[gnu::always_inline]] static void run(Communicator& communicator, const weft_coll_call& call) {
    // Otherwise nothing can have interrupted the communicator, and no death will ask for the count.
    if (troubled || may_outlive_deaths_) [[unlikely]] {
      return run_counted(communicator, call);
    }
    offer(communicator, call);
  }

  /// From now on, reports of waits in collectives on `level` name `whole`, which the program knows.
  static void report_as(Communicator& level, const Communicator& whole) {
    of(level).reported_ = whole.context();
  }

  /// After this, `plan` lets no other thread in.
  static void prepare(Communicator& communicator) { of(communicator); }
  static Planned plan(Communicator& communicator, const weft_coll_call& call, bool persistent);

  /// Hands the components the hints of an MPI_Comm_set_info.
  static void offer_hints(Communicator& communicator, const Info& info) {
    of(communicator).set_hints(communicator, info);
  }

 private:
  static const Selection& of(Communicator& communicator) {
    if (!communicator.collectives) [[unlikely]] {
      select(communicator);
    }
    return static_cast<const Selection&>(*communicator.collectives);
  }

  [[gnu::always_inline]] static void offer(Communicator& communicator, const weft_coll_call& call) {
    const Selection& selection = of(communicator);
    note_collective(selection.reported_);
    for (const Attachment& attachment : selection.attachments_) {
      if ((attachment.module->runs & WEFT_COLL_BIT(call.kind)) != 0) {
        ++attachment.calls;
        const weft_status status = attachment.table.run(attachment.module, &call);
        if (status == WEFT_OK) {
          return;
        }
        if (status != WEFT_DECLINED) [[unlikely]] {
          fail_run(communicator, status, attachment);
        }
        --attachment.calls;
      }
    }
    fail_unserved(communicator);
  }

  [[gnu::noinline]] static void run_counted(Communicator& communicator, const weft_coll_call& call);
  static void select(Communicator& communicator);
  void set_hints(Communicator& communicator, const Info& info) const;
  [[noreturn, gnu::cold]] static void fail_run(Communicator& communicator, weft_status status,
                                               const Attachment& attachment);
  [[noreturn, gnu::cold]] static void fail_unserved(const Communicator& communicator);

  /// `fault_tolerant()` from the first selection on. Asking that would cost each call more.
  static inline constinit bool may_outlive_deaths_ = true;

  const Communicator& communicator_;
  /// The context of the communicator that its waits are said to be on.
  mutable Context reported_;
  /// Highest priority first.
  std::vector<Attachment> attachments_;
};

}  // namespace weft
