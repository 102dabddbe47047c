// How the core puts an osc of its own in front of the one that a window has.
#pragma once

#include <weft/osc/table.hpp>

#include "mca/answers.hpp"

namespace weft {

/// Owns the osc behind. Its end may complete operations, so it is the last member of a front.
class OscBehind {
 public:
  OscBehind(const weft_osc& table, weft_osc_window* state) : table_(table), state_(state) {}
  OscBehind(const OscBehind&) = delete;
  OscBehind& operator=(const OscBehind&) = delete;
  ~OscBehind() { table_.destroy(state_); }

  /// As `call_entry`, which throws a failure.
  template <auto entry, weft_status... allowed, class... Arguments>
  weft_status call(Arguments... arguments) {
    return call_entry<allowed...>(table_.*entry, state_, arguments...);
  }
  /// As `relay_entry`, which returns it.
  template <auto entry, weft_status... allowed, class... Arguments>
  weft_status relay(Arguments... arguments) {
    return relay_entry<allowed...>(table_.*entry, state_, arguments...);
  }

 private:
  weft_osc table_;
  weft_osc_window* state_;
};

/// Replaces a window's table and state by those of a new `Front`, which has a method for every
/// entry. The table keeps the optional entries that it had, but for the views: with those, an
/// operation would not pass through the front.
template <class Front, class Window>
void put_in_front(Window& window, weft_osc& table, weft_osc_window*& state) {
  state = reinterpret_cast<weft_osc_window*>(new Front(window, table, state));
  const auto if_present = [](auto behind, auto front) {
    return behind != nullptr ? front : nullptr;
  };
  table = {
      .size = sizeof(weft_osc),
      .create = table.create,
      .destroy = [](weft_osc_window* self) { delete reinterpret_cast<Front*>(self); },
      .attach = OscEntry<&Front::attach>::call,
      .detach = OscEntry<&Front::detach>::call,
      .put = OscEntry<&Front::put>::call,
      .get = OscEntry<&Front::get>::call,
      .update = OscEntry<&Front::update>::call,
      .flush = OscEntry<&Front::flush>::call,
      .flush_local = OscEntry<&Front::flush_local>::call,
      .fence = OscEntry<&Front::fence>::call,
      .lock = OscEntry<&Front::lock>::call,
      .unlock = OscEntry<&Front::unlock>::call,
      .lock_all = if_present(table.lock_all, &OscEntry<&Front::lock_all>::call),
      .unlock_all = if_present(table.lock_all, &OscEntry<&Front::unlock_all>::call),
      .complete = if_present(table.complete, &OscEntry<&Front::complete>::call),
      .member = if_present(table.member, &OscEntry<&Front::member>::call),
  };
}

}  // namespace weft
