// Carries out the parts of a blocking call, each by the components that serve its level.
#pragma once

#include <string>
#include <weft/coll/two_levels.hpp>
#include <weft/setback.hpp>

#include "levels.hpp"

namespace weft::hierarchy {

/// The first failure of a call. It stops nothing, since other ranks count on the later parts. Those
/// are marked as failed, so every rank whose result would have been wrong fails too. Only a
/// death or a revocation leaves them out, since the core then tells the others.
class Outcome {
 public:
  /// The call may itself be a part of one that has failed.
  explicit Outcome(const weft_coll_call& call) {
    if (call.failed != 0) [[unlikely]] {
      keep(host->report->fail(WEFT_ERR_OTHER, "an earlier part of the collective has failed"));
    }
  }

  void note(weft_status status) {
    if (status != WEFT_OK) [[unlikely]] {
      keep(status);
    }
  }
  bool failed() const { return failure_ != WEFT_OK; }
  bool given_up() const { return is_setback(failure_); }
  weft_status status() const {
    return failed() ? host->report->fail(failure_, reason_.c_str()) : WEFT_OK;
  }

 private:
  [[gnu::cold]] void keep(weft_status status);

  weft_status failure_ = WEFT_OK;
  std::string reason_;
};

class Runner final : public Parts, private weft_completion {
 public:
  /// Whether the leaders' part is over when its call returns, or only after `finish`.
  enum class Leaders : std::uint8_t { awaited, started };

  Runner(const Levels& levels, Outcome& outcome, Leaders leaders = Leaders::awaited)
      : weft_completion{ended}, levels_(levels), outcome_(outcome), leaders_(leaders) {}
  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;

  void on_node(const weft_coll_call& call) override;
  void among_leaders(const weft_coll_call& call) override;
  void pass(int from, int to, const weft_buffer& data) override;
  void copy(const weft_buffer& from, const weft_buffer& to) override;
  Scratch& scratch() override { return scratch_; }

  /// to = from (operation) to
  void reduce(const weft_operation* operation, const weft_buffer& from, const weft_buffer& to);
  /// Waits for what has been started.
  void finish();

 private:
  weft_coll_call marked(const weft_communicator* level, weft_coll_call call) const;
  static void ended(weft_completion* self, weft_status status);

  const Levels& levels_;
  Outcome& outcome_;
  Leaders leaders_;
  bool under_way_ = false;
  Scratch scratch_;
};

/// Runs a call in one go. Only making its stages can throw, and nothing is under way then.
template <class Stages>
weft_status run_whole(const Levels& levels, const weft_coll_call& call) {
  Outcome outcome(call);
  Runner runner(levels, outcome);
  const Stages stages(levels, call, runner);
  or_fatal([&] { two_levels::take_stages(levels, stages); });
  return outcome.status();
}

}  // namespace weft::hierarchy
