// Telling which coll components are open here, and holding other processes' lists against ours.
#include "mpi/collective/absences.hpp"

#include <set>
#include <weft/plugin.hpp>
#include <weft/wire.hpp>

#include "mpi/communicator/foreword.hpp"
#include "mpi/group/identifier.hpp"
#include "p2p/protocol/active_messages.hpp"
#include "runtime/launcher/fatal.hpp"
#include "runtime/launcher/job.hpp"
#include "runtime/progress/progress.hpp"

namespace weft {

void Absences::start() {
  if (started_) {
    return;
  }
  const Context context = context_for(derive_id(0, "absences"), ContextUse::components);
  WireWriter writer;
  writer.value(job().self);
  for (const Candidate& candidate : candidates("coll")) {
    if (candidate.state == Candidate::State::open) {
      writer.value(derive_id(0, candidate.name));
    }
  }
  foreword->set(context, writer.take());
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
    std::set<Context> open_there;
    while (!reader.at_end()) {
      open_there.insert(reader.value<Context>());
    }
    for (const Candidate& candidate : candidates("coll")) {
      if (candidate.state == Candidate::State::open &&
          open_there.erase(derive_id(0, candidate.name)) == 0) {
        all.add({&candidate, process});
      }
    }
    all.heard_of_more_ |= !open_there.empty();
    all.end_job_if_served();
  });
}

void Absences::add(Absence absence) {
  elsewhere_.push_back(absence);
  for (const auto& [communicator, use] : attached_) {
    compare(*communicator, use, absence);
  }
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
      fatal(WEFT_ERR_OTHER,
            fmt::format(
                "coll {0} serves {1} here, but is not open on {2}, and every rank needs it or "
                "none; '--mca coll ^{0}' leaves it out",
                use.component->name, communicator->label(), Peer::find(lacking)->describe()));
    }
  }
}

}  // namespace weft
