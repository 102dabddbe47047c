// Attaches the coll components to a communicator, and says which serves what.
#include "mpi/collective/selection.hpp"

#include <algorithm>
#include <array>

#include "mca/answers.hpp"
#include "mca/framework.hpp"
#include "mca/report.hpp"
#include "mpi/collective/absences.hpp"
#include "mpi/communicator/levels.hpp"
#include "mpi/info/hints.hpp"
#include "runtime/launcher/job.hpp"
#include "runtime/peers/opening.hpp"
#include "runtime/progress/set_up.hpp"
#include "support/immortal.hpp"

namespace weft {
namespace {

constexpr std::uint64_t every_kind = WEFT_COLL_BIT(WEFT_COLL_KINDS) - 1;

std::string names_of(std::uint64_t kinds) {
  constexpr std::array<const char*, WEFT_COLL_KINDS> names{
      "barrier",        "broadcast", "gather",    "gatherv",
      "scatter",        "scatterv",  "allgather", "allgatherv",
      "alltoall",       "alltoallv", "reduce",    "allreduce",
      "reduce_scatter", "scan",      "exscan",    "neighbourhood collectives"};
  if ((kinds & every_kind) == every_kind) {
    return "every collective";
  }
  std::string text;
  for (int kind = 0; kind < WEFT_COLL_KINDS; ++kind) {
    if ((kinds & WEFT_COLL_BIT(kind)) != 0) {
      text += (text.empty() ? "" : ", ") + std::string(names[kind]);
    }
  }
  return text.empty() ? "nothing" : text;
}

/// `module` is null if the candidate has just declined.
std::string describe_choice(const Candidate& candidate, const weft_coll_module* module) {
  if (module == nullptr) {
    return fmt::format("{} declines: {}", candidate.name, host->report->reason());
  }
  const std::string planned = module->plans == module->runs ? " in every form"
                              : module->plans == 0
                                  ? " when blocking"
                                  : " when blocking, and otherwise " + names_of(module->plans);
  return fmt::format("{} (priority {}) serves {}{}", candidate.name, candidate.priority,
                     names_of(module->runs), planned);
}

/// A program may make thousands of communicators, so only a new outcome gets a line.
void explain_once(const Communicator& communicator, const std::string& choices) {
  static constinit Immortal<std::vector<std::string>> explained;
  if (std::find(explained->begin(), explained->end(), choices) == explained->end()) {
    explained->push_back(choices);
    explain(fmt::format("coll for {}: {}", communicator.label(), choices));
  }
}

}  // namespace

Selection::~Selection() {
  absences->forget(communicator_);
  for (const Attachment& attachment : attachments_) {
    attachment.table.detach(attachment.module);
  }
}

void Selection::run_counted(Communicator& communicator, const weft_coll_call& call) {
  const Health::Call counted(communicator.health);
  offer(communicator, call);
}

void Selection::select(Communicator& communicator) {
  may_outlive_deaths_ = fault_tolerant();
  const bool telling = communicator.rank() == 0 && explaining();
  const std::span<Candidate> offered = load_candidates("coll");
  std::ranges::for_each(offered, open_component);
  if (communicator.collectives) {
    return;  // Another thread has got in meanwhile, and asked for the hints.
  }
  absences->start();
  auto selection = std::make_unique<Selection>(communicator);
  selection->attachments_.reserve(offered.size());
  std::string choices;
  for (Candidate& candidate : offered) {
    if (candidate.state != Candidate::State::open) {
      continue;
    }
    Attachment attachment{nullptr, candidate.table<weft_coll>()};
    const bool attached = call_entry<WEFT_DECLINED>(attachment.table.attach, &communicator,
                                                    &attachment.module) == WEFT_OK;
    if (attached) {
      if (attachment.module == nullptr) {
        fail_result(address_of(attachment.table.attach), "no module");
      }
      selection->attachments_.push_back(attachment);
      absences->note_attached(communicator, {&candidate, &selection->attachments_.back().calls});
    }
    if (telling) {
      choices += (choices.empty() ? "" : "; ") +
                 describe_choice(candidate, attached ? attachment.module : nullptr);
    }
  }
  if (telling && !choices.empty()) {
    explain_once(communicator, choices);
  }
  if (communicator.unoffered_hints) {
    selection->set_hints(communicator, *communicator.unoffered_hints);
    communicator.unoffered_hints = nullptr;
  }
  communicator.collectives = std::move(selection);
}

void Selection::set_hints(Communicator& communicator, const Info& info) const {
  if (!communicator.hints) {
    communicator.hints = make_ref<Info>();
  }
  Hints hints(&info, communicator.hints);
  for (const auto& [module, table, calls] : attachments_) {
    if (table.set_hints != nullptr) {
      call_entry(table.set_hints, module, &hints);
    }
  }
  if (const auto* levels = static_cast<const Levels*>(communicator.levels.get())) {
    offer_hints(levels->node(), info);
    if (levels->leaders() != nullptr) {
      offer_hints(*levels->leaders(), info);
    }
  }
}

Selection::Planned Selection::plan(Communicator& communicator, const weft_coll_call& call,
                                   bool persistent) {
  for (const auto& [module, table, calls] : of(communicator).attachments_) {
    weft_coll_plan* made = nullptr;
    if ((module->plans & WEFT_COLL_BIT(call.kind)) != 0 && table.plan != nullptr &&
        call_entry<WEFT_DECLINED>(table.plan, module, &call, persistent ? 1 : 0, &made) ==
            WEFT_OK) {
      ++calls;
      return {&table, made};
    }
  }
  fail_unserved(communicator);
}

void Selection::fail_run(Communicator& communicator, weft_status status,
                         const Attachment& attachment) {
  absences->end_job_if_served();
  try {
    fail_answer(status, address_of(attachment.table.run));
  } catch (const Error& error) {
    if (error.error_class() == MPI_ERR_PROC_ABORTED) {
      communicator.health.break_down(error.what());
    }
    communicator.health.require_intact(ContextUse::components);
    if (!absences->others_may_have_more()) {
      throw;
    }
    fail(error.error_class(), "{}; other ranks may be using a coll component that is not open here",
         error.what());
  }
}

void Selection::fail_unserved(const Communicator& communicator) {
  std::string reasons = refusals("coll");
  for (const Candidate& candidate : candidates("coll")) {
    if (candidate.state == Candidate::State::open) {
      reasons += fmt::format("{}{} leaves this call to others", reasons.empty() ? "" : "; ",
                             candidate.name);
    }
  }
  fail(
      MPI_ERR_UNSUPPORTED_OPERATION,
      "no component of the coll framework serves this call on {} ({}); check the parameter 'coll', "
      "and that 'weft_info' lists a coll component that serves every call",
      communicator.label(), reasons);
}

}  // namespace weft
