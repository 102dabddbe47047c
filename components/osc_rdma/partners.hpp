// A window's partners, each made when its rank is first used.
#pragma once

#include <weft/services/communicators.h>

#include <weft/osc/by_rank.hpp>

#include "partner.hpp"

namespace weft::osc_rdma {

class Partners : private weft_progress_hook {
 public:
  explicit Partners(weft_communicator* communicator)
      : weft_progress_hook{.poll = send_all, .descriptor = -1},
        communicator_(communicator),
        by_rank_(communicator) {}
  Partners(const Partners&) = delete;
  Partners& operator=(const Partners&) = delete;
  ~Partners() { unhook(); }

  /// Of any rank but our own.
  Partner& operator[](int rank) {
    Partner* partner = by_rank_[rank].get();
    return partner != nullptr ? *partner : make(rank);
  }

  /// The partner of one operation. However that ends, a flush of all ranks will see it through, and
  /// what it leaves in the outbox goes with the next progress if no flush comes first.
  class Target {
   public:
    Target(Partners& partners, int rank) : partners_(partners), partner_(partners[rank]) {}
    Target(const Target&) = delete;
    Target& operator=(const Target&) = delete;
    ~Target() { partners_.keep_in_mind(partner_); }

    Partner* operator->() const { return &partner_; }

   private:
    Partners& partners_;
    Partner& partner_;
  };

  /// `rank` may be WEFT_OSC_ALL_RANKS. A transfer's failure is thrown once all others are over.
  void flush(int rank, Reach reach) {
    if (rank == WEFT_OSC_ALL_RANKS) {
      flush_all(reach);
    } else if (Partner* partner = by_rank_[rank].get()) {
      partner->start_flush(reach);
      partner->finish_flush(reach);
      partner->report_failure();
    }
  }

  /// The rank has died.
  void lose(int rank) {
    if (Partner* partner = by_rank_[rank].get()) {
      partner->lose();
    }
  }

  /// For when every rank has flushed or died.
  void finish_serving() {
    std::vector<Partner*> all;
    by_rank_.for_each([&](int /*rank*/, const std::unique_ptr<Partner>& partner) {
      if (partner) {
        all.push_back(partner.get());
      }
    });
    std::ranges::for_each(all, &Partner::finish_serving);
  }

 private:
  [[gnu::noinline]] Partner& make(int rank) {
    if (unsettled_.capacity() == made_) {
      unsettled_.reserve(2 * made_ + 1);
    }
    Partner& partner = *(by_rank_[rank] = std::make_unique<Partner>(communicator_, rank));
    ++made_;
    return partner;
  }

  void keep_in_mind(Partner& partner) noexcept {
    if (!partner.listed) {
      partner.listed = true;
      unsettled_.push_back(&partner);
    }
    if (!hooked_ && !partner.outbox.empty()) {
      hooked_ = true;
      host->progress->add_hook(this);
    }
  }

  void flush_all(Reach reach) {
    for (Partner* partner : unsettled_) {
      partner->start_flush(reach);
    }
    ++waiting_flushes_;
    // The list may grow during a wait.
    // NOLINTNEXTLINE(modernize-loop-convert)
    for (std::size_t index = 0, count = unsettled_.size(); index < count; ++index) {
      unsettled_[index]->finish_flush(reach);
    }
    --waiting_flushes_;
    std::optional<Error> failure;
    for (Partner* partner : unsettled_) {
      if (std::optional<Error> each = partner->take_failure()) [[unlikely]] {
        failure = std::move(each);
      }
    }
    drop_settled();
    if (failure) [[unlikely]] {
      throw Error(*failure);
    }
  }

  void drop_settled() {
    if (waiting_flushes_ == 0) {
      std::erase_if(unsettled_, [](Partner* partner) {
        partner->listed = !partner->is_settled();
        return !partner->listed;
      });
    }
  }

  static int send_all(weft_progress_hook* hook) {
    auto& partners = *static_cast<Partners*>(hook);
    or_fatal([&] {
      for (Partner* partner : partners.unsettled_) {
        partner->outbox.send();
      }
    });
    partners.drop_settled();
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
  ByRank<std::unique_ptr<Partner>> by_rank_;
  std::size_t made_ = 0;
  /// Every partner for which a flush has work, and some for which it no longer has. There is room
  /// for all that were made. None is dropped while a flush waits, since that keeps its place.
  std::vector<Partner*> unsettled_;
  int waiting_flushes_ = 0;
  bool hooked_ = false;
};

}  // namespace weft::osc_rdma
