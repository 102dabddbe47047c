// An operation that is started now and completes later.
#pragma once

#include <weft/base.h>

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "data/layout.hpp"
#include "p2p/message/envelope.hpp"
#include "p2p/message/failure.hpp"
#include "p2p/message/owner.hpp"
#include "p2p/message/recycler.hpp"
#include "runtime/progress/progress.hpp"

namespace weft {

class Peer;

/// What an MPI_Status reports. The defaults are the standard's empty status.
struct Outcome {
  int source = any_source;
  int tag = any_tag;
  Count bytes = 0;
  bool cancelled = false;
};

/// What a send or a receive is about.
struct Transfer {
  Envelope envelope;
  Buffer buffer;
  Peer* destination = nullptr;  ///< Null for a receive.
  /// `p2p_eager_credit`, if only the messages before this one keep it from going at once.
  std::optional<Count> spent_credit{};
};

/// Counts the ends of requests, so that a call which has looked at many need not look again.
inline constinit std::uint64_t completions = 0;

/// For a detached request whose end concerns nobody.
inline constinit weft_completion unheeded{[](weft_completion*, weft_status) {}};

/// A request lives on the stack of a blocking call, or on the heap behind a handle. It must not be
/// destroyed while active.
class Request : public Recycled {
 public:
  enum class State : std::uint8_t { inactive, active, complete };

  Request() = default;
  Request(const Request&) = delete;
  Request& operator=(const Request&) = delete;
  virtual ~Request() = default;

  /// Begins a persistent request again; `activate` has been called.
  virtual void start() {}
  /// Asks an active request to end early. It still completes, cancelled or not.
  virtual void cancel();
  virtual std::optional<Transfer> transfer() const { return std::nullopt; }
  /// What a wait for it is for, where `transfer` does not say. Reports ask, until it is complete.
  virtual std::optional<WaitRecord> record() const { return std::nullopt; }
  /// For reports: the requests that an active one is waiting for, if it only stands for others.
  virtual std::vector<const Request*> parts() const { return {}; }

  State state() const { return state_; }
  bool active() const { return state_ == State::active; }
  void activate() { state_ = State::active; }
  /// Makes a complete persistent request ready for another start.
  void deactivate();

  /// Ends an active request. This may destroy it, so the caller must not touch it afterwards.
  void complete() {
    become_complete();
    if (detached()) [[unlikely]] {
      end_detached();
    }
  }
  /// Records a failure, for `complete` to follow.
  void set_failure(int error_class, std::string reason);
  /// Ends an active request whose peer has been lost, with MPI_ERR_PROC_ABORTED. Any message but
  /// the program's own is a step of an exchange on which more processes wait. Its owner is told, or
  /// the job ends if it is not fault tolerant.
  [[gnu::cold]] void abandon(const std::string& reason);
  /// Ends an active request in that failure.
  [[gnu::cold]] void end_in(const Failure& failure);
  /// The interruption of its owner's messages of that use, or null.
  const Failure* interruption(ContextUse use) const {
    return troubled && owner ? owner->interruption(use) : nullptr;
  }
  /// Null unless it is an active receive from any source that may wait in vain, since a process has
  /// failed and the program has not acknowledged that. Then it is the reason.
  const std::string* stall() const { return requests_may_stall ? find_stall() : nullptr; }
  const Failure* failure() const { return failure_.get(); }

  /// Gives up an active heap request: it calls `completion` and deletes itself when it ends.
  void detach(weft_completion* completion) {
    clear_mark();
    completion_ = completion;
  }
  /// Has this word, in place of any earlier one, set to 0 when the request completes or is
  /// detached.
  void clear_at_end(std::uint32_t& mark) { mark_ = &mark; }
  void throw_if_failed() const {
    if (failure_) [[unlikely]] {
      throw_failure();
    }
  }

  Outcome outcome;
  bool persistent = false;
  /// Made by MPI_Grequest_start, so the program's callbacks have a say in how it ends.
  bool generalized = false;
  /// A collective with a user's operation.
  bool calls_users_function = false;
  /// For p2p/waiting/polls.cpp: who polls for it, or 0, and since when.
  mutable std::uint8_t poller = 0;
  mutable std::uint32_t polled_since = 0;
  /// The communicator or window that the request belongs to: kept alive, and told of errors.
  Ref<const Owner> owner;

 protected:
  bool detached() const { return completion_ != nullptr; }
  /// All of `complete` for a request that is not detached.
  void become_complete() {
    state_ = State::complete;
    clear_mark();
    ++completions;
    sleepers_have_news = true;
  }

 private:
  virtual const std::string* find_stall() const { return nullptr; }

  void clear_mark() {
    if (mark_ != nullptr) {
      *std::exchange(mark_, nullptr) = 0;
    }
  }
  void end_detached();
  [[noreturn, gnu::cold]] void throw_failure() const;

  State state_ = State::inactive;
  std::uint32_t* mark_ = nullptr;
  weft_completion* completion_ = nullptr;  ///< Set once it is detached.
  std::unique_ptr<Failure> failure_;
};

/// A request that a component completes: hand it `completion()`, and pass its answer to `started`.
class ComponentRequest : public Request, private weft_completion {
 public:
  ComponentRequest();
  weft_completion* completion() { return this; }
  static ComponentRequest& of(weft_completion& own) { return static_cast<ComponentRequest&>(own); }
  /// Takes WEFT_PENDING or WEFT_OK. The request is then active or complete.
  void started(weft_status status);

 private:
  /// A function of the component, by which to name it.
  virtual const void* any_entry() const = 0;
  /// Comes just before the component's completion ends it.
  virtual void note_completion() noexcept {}
};

}  // namespace weft
