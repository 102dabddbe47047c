// Schedules that run while the application does something else.
#pragma once

#include "schedule.hpp"

struct weft_coll_plan {};

namespace weft::basic {

class Plan final : public Schedule, public weft_coll_plan {
 public:
  using Schedule::Schedule;

  /// Answers as `weft_coll.start` does.
  weft_status start(weft_completion* completion);

 private:
  class Driver;

  void unblocked() override;

  static Driver driver_;
  weft_completion* completion_ = nullptr;
  Plan* next_ready_ = nullptr;
};

}  // namespace weft::basic
