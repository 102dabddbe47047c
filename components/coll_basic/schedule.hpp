// One rank's part in a collective, as a list of steps. It is written once and may run many times.
#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <string>
#include <vector>
#include <weft/coll/short_vector.hpp>

#include "buffers.hpp"

namespace weft::basic {

/// Steps begin in order. A send or a receive is only started, and is over after the next `wait`;
/// a copy or a reduction is done at once.
///
/// A failure does not stop a schedule, since other ranks count on its messages. From the next
/// `wait` on it sends empty ones, so every rank whose result would have been wrong fails too.
class Schedule {
 public:
  Schedule(int tag, const weft_operation* operation) : operation_(operation), tag_(tag) {}
  Schedule(const Schedule&) = delete;
  Schedule& operator=(const Schedule&) = delete;
  virtual ~Schedule() = default;

  void send(weft_communicator* communicator, int rank, const weft_buffer& from);
  void receive(weft_communicator* communicator, int rank, const weft_buffer& to);
  void wait();
  /// The steps that `write` adds are skipped if the schedule has failed before them. That must then
  /// be so on every rank that they involve.
  template <class Write>
  void unless_failed(Write write) {
    const std::size_t guard = steps_.size();
    add(Action::skip_if_failed, nullptr, 0, {}, {});
    write();
    steps_[guard].rank = static_cast<int>(steps_.size() - guard - 1);
  }
  /// Does nothing if the two are the same buffer.
  void copy(const weft_buffer& from, const weft_buffer& to);
  /// to = from (operation) to
  void reduce(const weft_buffer& from, const weft_buffer& to);
  /// to = to (operation) from, for a type that `can_reverse`.
  void reduce_reversed(const weft_buffer& from, const weft_buffer& to);
  bool can_reverse(const weft_datatype& type) const {
    return !has_users_operation() && type.element == &type;
  }

  /// Memory that lives as long as the schedule: plain bytes, or laid out like `model`.
  weft_buffer scratch(Count bytes);
  weft_buffer scratch_like(const weft_buffer& model);
  /// The steps so far are done with all scratch from that mark on, so later ones may have it.
  std::size_t scratch_mark() const { return scratch_taken_; }
  void reuse_scratch(std::size_t mark) { scratch_taken_ = mark; }

  /// For schedules that pass nothing on, where a receive with room to spare harms nobody.
  void allow_short_messages() { exact_ = false; }
  const weft_operation& operation() const { return *operation_; }

  /// Runs all the steps, and waits.
  weft_status run();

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
  bool only_waits() const {
    return next_ == steps_.size() ||
           (next_ + 1 == steps_.size() && steps_[next_].action == Action::wait);
  }
  /// How a schedule that is over has ended.
  weft_status outcome() const;
  /// Called when `advance` can go further, perhaps during progress on the background thread.
  virtual void unblocked() {}

 private:
  enum class Action : std::uint8_t {
    send,
    receive,
    wait,
    skip_if_failed,
    copy,
    reduce,
    reduce_reversed
  };

  struct Step : weft_completion {
    Schedule* schedule;
    Action action;
    int rank;  ///< Or how many steps to skip.
    weft_communicator* communicator;
    weft_buffer from;
    weft_buffer to;
    Count received;
  };

  struct Scratch {
    std::unique_ptr<std::byte[]> memory;
    Count size;
  };

  void add(Action action, weft_communicator* communicator, int rank, const weft_buffer& from,
           const weft_buffer& to);
  bool take_steps(Gate gate);
  weft_status begin(Step& step);
  void end(const Step& step, weft_status status);
  static void transferred(weft_completion* completion, weft_status status);

  ShortVector<Step, 8> steps_;
  /// Scratch comes from here while it is short.
  alignas(std::max_align_t) std::array<std::byte, 256> own_scratch_;
  Count own_scratch_used_ = 0;
  std::vector<Scratch> scratch_;
  std::size_t scratch_taken_ = 0;
  const weft_operation* operation_;
  int tag_;
  bool exact_ = true;

  std::size_t next_ = 0;
  int transfers_ = 0;
  bool blocked_ = false;
  bool spoiled_ = false;
  weft_status failure_ = WEFT_OK;
  std::string reason_;
};

}  // namespace weft::basic
