// Schedules that run while the application does something else.
#pragma once

#include <weft/services/progress.h>

#include <map>

#include "schedule.hpp"

struct weft_coll_plan {};

namespace weft::basic {

class Plan;

/// A communicator's persistent plans, by tag. One that is kept for long may see its tag come round
/// again, and two with one tag would take each other's messages.
using PersistentPlans = std::multimap<int, const Plan*>;

class Plan final : public Schedule, public weft_coll_plan, private weft_errand {
 public:
  /// `others` is null unless the plan is persistent.
  Plan(int tag, const weft_operation* operation, PersistentPlans* others);
  ~Plan() override;

  /// Answers as `weft_coll.start` does.
  weft_status start(weft_completion* completion);

 private:
  void unblocked() override;
  static void go_on(weft_errand* errand);
  void require_tag_alone() const;

  /// Null unless it is under way.
  weft_completion* completion_ = nullptr;
  PersistentPlans* others_;
  PersistentPlans::iterator entry_;
};

}  // namespace weft::basic
