// A checked send's message travels as any other does, and only the end of its request is held back.
// So the request can end whenever the check lets go of it.
#include "mpi/point_to_point/checked_send.hpp"

#include <optional>

#include "mpi/diagnosis/holds.hpp"
#include "mpi/diagnosis/receipts.hpp"
#include "mpi/diagnosis/words.hpp"
#include "mpi/point_to_point/operations.hpp"
#include "observe/report/words.hpp"
#include "p2p/waiting/records.hpp"
#include "runtime/launcher/job.hpp"

namespace weft {
namespace {

class CheckedSend final : public Request, public Hold, private Asker {
 public:
  CheckedSend(const Buffer& buffer, int dest, int tag, Communicator& comm, SendMode mode)
      : to_(comm.peer(dest)),
        envelope_(envelope_of(comm, tag)),
        buffer_(buffer),
        layout_(buffer.layout),
        mode_(mode) {
    owner = &comm;
  }

  void start() override {
    // A signature must not go without its message.
    if (const Failure* revocation = interruption(ContextUse::program)) {
      return end_in(*revocation);
    }
    auto carriage = std::make_unique<Carriage>(*this);
    // Without the check a message to oneself is buffered even if it is long.
    if (&to_ == &Peer::self() && mode_ == SendMode::standard) {
      carriage->copy.emplace(buffer_);
    }
    // A connected job may not be checking.
    const bool answers = in_own_job(to_.name()) || to_.record().checks;
    number_ = announce_checked(to_, envelope_, buffer_, answers ? this : nullptr);
    fate_ = answers ? Fate::asking : Fate::settled;
    awaited_ = false;
    patience_.reset();
    std::unique_ptr<Request> send;
    try {
      send = continue_send(Sent::not_at_all, to_, envelope_,
                           carriage->copy ? carriage->copy->buffer() : buffer_, owner.get(), mode_);
    } catch (const std::exception&) {
      settle(Reason::ended);
      throw;
    }
    if (!send->active()) {
      return on_sent(*send);
    }
    send->owner = owner;
    carriage->send = send.get();
    carriage_ = carriage.release();
    send.release()->detach(carriage_);
  }

  /// MPI_Finalize cancels what is left, too.
  void cancel() override {
    settle(channels->phase == MessagePhase::finalizing ? Reason::let_go : Reason::cancelled);
    if (carriage_ != nullptr) {
      carriage_->send->cancel();
    } else {
      complete();
    }
  }

  std::optional<Transfer> transfer() const override {
    return Transfer{
        envelope_, buffer_, &to_,
        carriage_ != nullptr ? Channel::of(to_).spent_credit(buffer_.size()) : std::nullopt};
  }

  Held look(const Vigil& vigil) override {
    // The request may never end, and this is the plainer mistake.
    if (!std::exchange(awaited_, true)) {
      check_unchanged(*this);
    }
    if (fate_ == Fate::settled) {
      return Held::nothing;
    }
    const Failure* revocation = interruption(ContextUse::program);
    if (revocation != nullptr || to_.failure() != nullptr) {
      settle(Reason::ended);
      if (carriage_ == nullptr) {
        revocation != nullptr ? end_in(*revocation) : abandon(*to_.failure());
      }
      return Held::nothing;
    }
    if (fate_ == Fate::refused && is_excused(envelope_)) {
      let_go();
      return Held::nothing;
    }
    if (fate_ == Fate::refused && vigil.is_final()) {
      report();
    }
    if (mode_ != SendMode::standard) {
      return Held::nothing;
    }
    if (!patience_.is_spent() || !is_buffered()) {
      return is_buffered() ? Held::send : Held::nothing;
    }
    if (fate_ == Fate::refused || (to_.has_ended() && patience_.is_any())) {
      report();
    }
    patience_.give_up(vigil, send_in_words(record_request(*this)) + " to be received");
    let_go();
    return Held::nothing;
  }

  void let_go() override {
    settle(Reason::let_go);
    if (is_buffered()) {
      if (carriage_ != nullptr) {
        std::exchange(carriage_, nullptr)->whole = nullptr;
      }
      complete();
    }
  }

 private:
  enum class Fate : std::uint8_t { asking, refused, settled };

  /// The send itself. With a copy of the data it may outlast the request.
  struct Carriage : weft_completion {
    explicit Carriage(CheckedSend& request) : weft_completion{end}, whole(&request) {}

    static void end(weft_completion* self, weft_status /*status*/) {
      const std::unique_ptr<Carriage> carriage(static_cast<Carriage*>(self));
      if (carriage->whole != nullptr) {
        or_fatal([&] { carriage->whole->on_sent(*carriage->send); });
      }
    }

    CheckedSend* whole;
    Request* send = nullptr;
    std::optional<PackedCopy> copy;
  };

  /// Whether only the check keeps the request from ending.
  bool is_buffered() const { return carriage_ == nullptr || carriage_->copy; }

  void on_sent(const Request& send) {
    carriage_ = nullptr;
    outcome.cancelled = send.outcome.cancelled;
    if (const Failure* cause = send.failure()) {
      set_failure(cause->error_class, cause->reason);
      settle(Reason::ended);
    }
    if (fate_ == Fate::settled) {
      complete();
    } else if (awaited_ && mode_ == SendMode::standard && !patience_.is_any()) {
      let_go();
    }
  }

  void on_answer(bool received) override {
    fate_ = received ? Fate::settled : Fate::refused;
    if (received && carriage_ == nullptr) {
      complete();
    }
  }

  void settle(Reason reason) {
    if (fate_ == Fate::refused && reason == Reason::let_go && !is_excused(envelope_)) {
      report();
    }
    if (std::exchange(fate_, Fate::settled) == Fate::asking) {
      stop_asking(to_, number_, reason);
    }
  }

  [[noreturn]] void report() const {
    report_unreceived(
        Peer::self(), to_,
        fmt::format("{} bytes {}", buffer_.size(), envelope_in_words(record_request(*this))));
  }

  Peer& to_;
  Envelope envelope_;
  Buffer buffer_;
  Ref<const Layout> layout_;
  SendMode mode_;
  Fate fate_ = Fate::settled;
  /// Until the program has waited or tested, it may yet cancel.
  bool awaited_ = false;
  std::uint64_t number_ = 0;
  /// Null once the message has gone.
  Carriage* carriage_ = nullptr;
  HoldPatience patience_{Held::send};
};

}  // namespace

std::unique_ptr<Request> make_checked_send(const Buffer& buffer, int dest, int tag,
                                           Communicator& comm, SendMode mode) {
  return std::make_unique<CheckedSend>(buffer, dest, tag, comm, mode);
}

std::unique_ptr<Request> start_checked_send(const Buffer& buffer, int dest, int tag,
                                            Communicator& comm, SendMode mode) {
  std::unique_ptr<Request> request = make_checked_send(buffer, dest, tag, comm, mode);
  request->activate();
  request->start();
  return request;
}

std::unique_ptr<Request> start_checked_buffered_send(const Buffer& copy, int dest, int tag,
                                                     Communicator& comm) {
  Peer& to = comm.peer(dest);
  const Envelope envelope = envelope_of(comm, tag);
  collect_credit(to);
  if (std::unique_ptr<Request> refused = refuse_if_revoked(comm)) {
    return refused;
  }
  announce_checked(to, envelope, copy, nullptr);
  return continue_send(Sent::not_at_all, to, envelope, copy, &comm);
}

}  // namespace weft
