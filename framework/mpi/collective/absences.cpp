// Telling which coll components this process lacks, and holding what others lack against ours.
#include "mpi/collective/absences.hpp"

#include <algorithm>
#include <weft/plugin.hpp>
#include <weft/wire.hpp>

#include "mpi/communicator/foreword.hpp"
#include "mpi/communicator/identifier.hpp"
#include "p2p/protocol/active_messages.hpp"
#include "runtime/launcher/fatal.hpp"
#include "runtime/launcher/job.hpp"
#include "runtime/progress/progress.hpp"

namespace weft {
namespace {

/// The open component whose name gives that id, or null.
const Candidate* open_coll(Context name) {
  for (const Candidate& candidate : candidates("coll")) {
    if (candidate.state == Candidate::State::open && derive_id(0, candidate.name) == name) {
      return &candidate;
    }
  }
  return nullptr;
}

}  // namespace

void Absences::start() {
  if (started_) {
    return;
  }
  const Context context = context_for(derive_id(0, "absences"), ContextUse::components);
  if (const std::vector<std::string>& names = absent_components("coll"); !names.empty()) {
    WireWriter writer;
    writer.value(job().self);
    constexpr std::size_t most = (WEFT_BTL_MIN_PAYLOAD - sizeof job().self) / sizeof(Context);
    for (const std::string& name : std::span(names).first(std::min(names.size(), most))) {
      writer.value(derive_id(0, name));
    }
    foreword->set(context, writer.take());
  }
  active_messages->listen(context, this);
  started_ = true;
}

void Absences::note_attached(const Communicator& communicator, Use use) {
  attached_.emplace(&communicator, use);
  for (const Absence& absence : elsewhere_) {
    compare(communicator, use, absence);
  }
}

void Absences::forget(const Communicator& communicator) {
  attached_.erase(&communicator);
  end_job_if_served();
  const auto is_own = [&](const Danger& danger) { return danger.communicator == &communicator; };
  if (std::erase_if(dangers_, is_own) != 0 && dangers_.empty()) {
    remove_hook(*this);
  }
}

weft_status Absences::hear(weft_listener* self, int /*source*/, int /*tag*/, const void* payload,
                           std::size_t size) {
  Absences& all = *static_cast<Absences*>(self);
  return guarded([&] {
    WireReader reader(std::span(static_cast<const std::byte*>(payload), size));
    const auto process = reader.value<weft_process_name>();
    while (!reader.at_end()) {
      if (const Candidate* component = open_coll(reader.value<Context>())) {
        all.elsewhere_.push_back({component, process});
        for (const auto& [communicator, use] : all.attached_) {
          all.compare(*communicator, use, {component, process});
        }
      }
    }
    all.end_job_if_served();
  });
}

int Absences::watch(weft_progress_hook* self) {
  static_cast<Absences*>(self)->end_job_if_served();
  return 0;
}

void Absences::compare(const Communicator& communicator, Use use, Absence absence) {
  if (use.component == absence.component && (communicator.group().contains(absence.process) ||
                                             communicator.peer_group().contains(absence.process))) {
    dangers_.push_back({&communicator, use, absence.process});
    if (dangers_.size() == 1) {
      add_watch(*this);
    }
  }
}

void Absences::end_job_if_served() const {
  for (const auto& [communicator, use, lacking] : dangers_) {
    if (*use.calls != 0) {
      fatal(
          WEFT_ERR_OTHER,
          fmt::format("coll {0} serves {1} here, but has declined or failed on {2}, and every rank "
                      "needs it or none; '--mca coll ^{0}' leaves it out",
                      use.component->name, communicator->label(), Peer::find(lacking)->describe()));
    }
  }
}

}  // namespace weft
