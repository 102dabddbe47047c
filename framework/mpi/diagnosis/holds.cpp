// The clock of holds, and the watch that looks after them while their threads sleep.
#include "mpi/diagnosis/holds.hpp"

#include <algorithm>
#include <typeinfo>
#include <vector>

#include "mca/report.hpp"
#include "mca/settings.hpp"
#include "mpi/base/requests.hpp"
#include "observe/report/held_words.hpp"
#include "runtime/progress/gate.hpp"
#include "runtime/progress/sleep.hpp"
#include "support/immortal.hpp"

namespace weft {
namespace {

constinit Nanoseconds patience_with_sends = 0;
constinit Nanoseconds patience_with_collectives = 0;

Nanoseconds& patience_with(Held kind) {
  return kind == Held::send ? patience_with_sends : patience_with_collectives;
}

}  // namespace

/// Those that have holds. It is a watch, so it stands in the way of no verdict.
class Vigils : private weft_progress_hook {
 public:
  Vigils() : weft_progress_hook{.poll = look_if_due, .arm = limit_sleep, .descriptor = -1} {}

  void add(Vigil& vigil) {
    all_.push_back(&vigil);
    if (all_.size() == 1) {
      last_look_ = monotonic_time();
      add_watch(*this);
    }
  }
  void remove(Vigil& vigil) {
    std::erase(all_, &vigil);
    if (all_.empty()) {
      remove_hook(*this);
    }
  }

 private:
  static constexpr Nanoseconds interval = 50 * millisecond;

  static int look_if_due(weft_progress_hook* hook) {
    auto& self = *static_cast<Vigils*>(hook);
    if (const Nanoseconds now = monotonic_time(); now - self.last_look_ >= interval) {
      self.last_look_ = now;
      or_fatal([&] { std::ranges::for_each(self.all_, &Vigil::look); });
    }
    return 0;
  }
  static int limit_sleep(weft_progress_hook* /*hook*/) {
    sleep_briefly(interval);
    return 1;
  }

  std::vector<Vigil*> all_;
  Nanoseconds last_look_ = 0;
};

namespace {

Immortal<Vigils> vigils;

}  // namespace

bool HoldPatience::is_spent() {
  const Nanoseconds now = monotonic_time();
  since_ = since_ != 0 ? since_ : now;
  return now - since_ >= patience_with(kind_);
}

void HoldPatience::renew(int divisor) {
  since_ = monotonic_time() - patience_with(kind_) + patience_with(kind_) / divisor;
}

bool HoldPatience::is_any() const {
  return patience_with(kind_) != 0;
}

void HoldPatience::give_up(const Vigil& vigil, const std::string& awaited) const {
  const Nanoseconds waited = std::exchange(patience_with(kind_), 0);
  if (waited == 0) {
    return;
  }
  const bool sends = kind_ == Held::send;
  warn(fmt::format(
      "mpi_check: {} has waited {:g} s for {}. Unless {} only slow, {}. What to do: {}. From "
      "now on this rank's {}; if ranks are that slow, raise mpi_check_patience",
      vigil.call(), static_cast<double>(waited) / one_second, awaited,
      sends ? "the receiver is" : "they are", sends ? causes_with_sends : causes_with_collectives,
      sends ? remedy_for_sends : remedy_for_collectives,
      sends ? "sends are buffered again" : "collectives may end early again"));
}

Vigil::Vigil(std::span<const MPI_Request> handles) : handles_(handles), call_(current_call) {
  const std::string_view name = call_;
  is_final_ = gate_mode != GateMode::locked && (name == "MPI_Wait" || name == "MPI_Waitall");
  begin();
}

Vigil::Vigil(Request& request) : request_(&request), call_(current_call), is_final_(true) {
  begin();
}

Vigil::~Vigil() {
  count({});
  if (listed_) {
    vigils->remove(*this);
  }
}

/// The requests are under way, so the caller cannot fail.
void Vigil::begin() {
  or_fatal([&] {
    look();
    listed_ = has_holds_;
    if (listed_) {
      vigils->add(*this);
    }
  });
}

void Vigil::look() {
  HeldWaits now;
  // Programs poll long lists of receives, and a cast that fails is slow.
  const std::type_info* without_hold = nullptr;
  const auto look_at = [&](Request* request) {
    if (request == nullptr || !request->active() || &typeid(*request) == without_hold) {
      return;
    }
    if (Hold* hold = Hold::of(request)) {
      has_holds_ = true;
      const Held held = hold->look(*this);
      now.for_sends |= held == Held::send ? 1 : 0;
      now.for_collectives |= held == Held::collective ? 1 : 0;
    } else {
      without_hold = &typeid(*request);
    }
  };
  look_at(request_);
  for (MPI_Request handle : handles_) {
    look_at(request_handles.find(handle));
  }
  count(now);
}

void Vigil::count(HeldWaits now) {
  held_waits.for_sends += now.for_sends - counted_.for_sends;
  held_waits.for_collectives += now.for_collectives - counted_.for_collectives;
  counted_ = now;
}

void start_holds() {
  patience_with_sends = patience_with_collectives =
      integer_setting("mpi_check_patience") * millisecond;
}

}  // namespace weft
