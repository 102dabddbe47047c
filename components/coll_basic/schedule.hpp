// One rank's part in a collective, as a list of steps. It is written once and may run many times.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>
#include <weft/coll/blocks.hpp>
#include <weft/coll/scratch.hpp>
#include <weft/coll/short_vector.hpp>

namespace weft::basic {

inline weft_buffer nothing() {
  return {nullptr, 0, host->data->byte()};
}

/// Steps begin in order. A send or a receive is only started, and is over after the next `wait`;
/// a copy or a reduction is done at once.
///
/// A failure does not stop a schedule, since other ranks count on its messages. From the next
/// `wait` on it sends empty ones, so every rank whose result would have been wrong fails too. After
/// a death or a revocation it does stop there, and the core tells the others.
class Schedule {
 public:
  Schedule(int tag, const weft_operation* operation) : operation_(operation), tag_(tag) {}
  Schedule(const Schedule&) = delete;
  Schedule& operator=(const Schedule&) = delete;
  virtual ~Schedule() = default;

  void send(weft_communicator* communicator, int rank, const weft_buffer& from) {
    add_transfer(Action::send, communicator, rank).from = from;
  }
  void receive(weft_communicator* communicator, int rank, const weft_buffer& to) {
    add_transfer(Action::receive, communicator, rank).to = to;
  }
  void wait() {
    if (steps_.size() != 0) {
      last_step().then_wait = true;
    }
  }
  /// The steps that `write` adds are skipped if the schedule has failed before them. That must then
  /// be so on every rank that they involve.
  template <class Write>
  void unless_failed(Write write) {
    const std::size_t guard = steps_.size();
    add(Action::skip_if_failed).then_wait = true;
    write();
    steps_[guard].rank = static_cast<int>(steps_.size() - guard - 1);
  }
  /// Does nothing if the two are the same buffer.
  void copy(const weft_buffer& from, const weft_buffer& to) {
    const bool same = from.base == to.base && from.type == to.type && from.count == to.count;
    if (!same && size_of(from) != 0 && !extend_last_copy(from, to)) {
      add_local(Action::copy, from, to);
    }
  }
  /// A step that only moves this rank's own data about, and cannot fail.
  void work(std::function<void()> task);
  /// to = from (operation) to
  void reduce(const weft_buffer& from, const weft_buffer& to) {
    if (size_of(from) != 0) {
      add_local(Action::reduce, from, to);
    }
  }
  /// to = to (operation) from, for a type that `can_reverse`.
  void reduce_reversed(const weft_buffer& from, const weft_buffer& to) {
    if (size_of(from) != 0) {
      add_local(Action::reduce_reversed, from, to);
    }
  }
  bool can_reverse(const weft_datatype& type) const {
    return !has_users_operation() && type.element == &type;
  }

  /// For schedules that pass nothing on, where a receive with room to spare harms nobody.
  void allow_short_messages() { exact_ = false; }
  const weft_operation& operation() const { return *operation_; }

  /// For a call that has failed before it began. It runs only once.
  void spoil();
  /// Runs all the steps, and waits.
  weft_status run();

  Scratch scratch;

 protected:
  /// Whether other threads may get in, as they must while a user's function runs.
  enum class Gate { kept, may_open };

  bool has_users_operation() const {
    return operation_ != nullptr && operation_->user_defined != 0;
  }
  void rewind();
  /// Runs steps until one has to wait. Returns whether the schedule is over; if not, `unblocked`
  /// follows. It cannot fail, since transfers under way point into the schedule and its buffers.
  bool advance(Gate gate) noexcept;
  /// Whether `advance` has nothing left to begin.
  bool only_waits() const { return next_ == steps_.size(); }
  /// How a schedule that is over has ended.
  weft_status outcome() const;
  /// Called when `advance` can go further, perhaps during progress on the background thread.
  virtual void unblocked() {}

 private:
  enum class Action : std::uint8_t {
    send,
    receive,
    skip_if_failed,
    copy,
    work,
    reduce,
    reduce_reversed
  };

  /// Only the members that its action uses are set.
  struct Step : weft_completion {
    Schedule* schedule;
    Action action;
    bool then_wait;
    int rank;  ///< Or how many steps to skip, or the number of a task.
    weft_communicator* communicator;
    weft_buffer from;
    weft_buffer to;
    Count received;
  };

  Step& last_step() { return steps_[steps_.size() - 1]; }
  Step& add(Action action) {
    steps_.resize(steps_.size() + 1);
    Step& step = last_step();
    step.action = action;
    step.then_wait = false;
    return step;
  }
  Step& add_transfer(Action action, weft_communicator* communicator, int rank) {
    Step& step = add(action);
    step.done = transferred;
    step.schedule = this;
    step.rank = rank;
    step.communicator = communicator;
    return step;
  }
  void add_local(Action action, const weft_buffer& from, const weft_buffer& to) {
    Step& step = add(action);
    step.from = from;
    step.to = to;
  }
  /// The blocks of many ranks mostly follow each other, and then take one step.
  bool extend_last_copy(const weft_buffer& from, const weft_buffer& to);

  bool take_steps(Gate gate);
  weft_status begin(Step& step);
  void end(const Step& step, weft_status status);
  [[gnu::cold, gnu::noinline]] void note_failure(const Step& step, weft_status status);
  static void transferred(weft_completion* completion, weft_status status);

  ShortVector<Step, 8> steps_;
  std::vector<std::function<void()>> tasks_;
  const weft_operation* operation_;
  int tag_;
  bool exact_ = true;

  std::size_t next_ = 0;
  int transfers_ = 0;
  /// Whether the last step begun ends with a wait that is not over.
  bool waiting_ = false;
  bool blocked_ = false;
  bool spoiled_ = false;
  weft_status failure_ = WEFT_OK;
  std::string reason_;
};

}  // namespace weft::basic
