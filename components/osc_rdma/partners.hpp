// A window's partners, each made when its rank is first used.
#pragma once

#include <weft/services/communicators.h>

#include "partner.hpp"

namespace weft::osc_rdma {

class Partners : private weft_progress_hook {
 public:
  explicit Partners(weft_communicator* communicator)
      : weft_progress_hook{.poll = send_all, .descriptor = -1},
        communicator_(communicator),
        by_rank_(host->communicators->ranks(communicator)) {}
  Partners(const Partners&) = delete;
  Partners& operator=(const Partners&) = delete;
  ~Partners() { unhook(); }

  /// Of any rank but our own.
  Partner& operator[](int rank) {
    Partner* partner = by_rank_[rank].get();
    return partner != nullptr ? *partner : make(rank);
  }

  /// What is left in an outbox goes with the next progress, if no flush comes first.
  void send_soon(const Partner& partner) {
    if (!hooked_ && !partner.outbox.empty()) {
      hooked_ = true;
      host->progress->add_hook(this);
    }
  }

  /// `rank` may be WEFT_OSC_ALL_RANKS. A transfer's failure is thrown once all others are over.
  void flush(int rank, Reach reach) {
    if (rank == WEFT_OSC_ALL_RANKS) {
      for (Partner* partner : made_) {
        partner->start_flush(reach);
      }
      // More partners may be made during a wait.
      // NOLINTNEXTLINE(modernize-loop-convert)
      for (std::size_t index = 0, count = made_.size(); index < count; ++index) {
        made_[index]->finish_flush(reach);
      }
      for (Partner* partner : made_) {
        partner->report_failure();
      }
    } else if (Partner* partner = by_rank_[rank].get()) {
      partner->start_flush(reach);
      partner->finish_flush(reach);
      partner->report_failure();
    }
  }

 private:
  [[gnu::noinline]] Partner& make(int rank) {
    auto partner = std::make_unique<Partner>(communicator_, rank);
    made_.push_back(partner.get());
    return *(by_rank_[rank] = std::move(partner));
  }

  static int send_all(weft_progress_hook* hook) {
    auto& partners = *static_cast<Partners*>(hook);
    or_fatal([&] {
      for (Partner* partner : partners.made_) {
        partner->outbox.send();
      }
    });
    partners.unhook();
    return 1;
  }

  void unhook() {
    if (hooked_) {
      hooked_ = false;
      host->progress->remove_hook(this);
    }
  }

  weft_communicator* communicator_;
  std::vector<std::unique_ptr<Partner>> by_rank_;
  std::vector<Partner*> made_;
  bool hooked_ = false;
};

}  // namespace weft::osc_rdma
