// Makes an osc's table from a C++ class that has a method for each entry.
#pragma once

#include <weft/osc.h>

#include <string>
#include <weft/plugin.hpp>

namespace weft {

template <auto method>
struct OscEntry;

template <class Window, class Result, class... Arguments, Result (Window::*method)(Arguments...)>
struct OscEntry<method> {
  static weft_status call(weft_osc_window* window, Arguments... arguments) {
    return guarded([&] { return (reinterpret_cast<Window*>(window)->*method)(arguments...); });
  }
};

template <class Window>
weft_status create_osc_window(const weft_osc_setup* setup, weft_osc_window** window) {
  return guarded([&]() -> weft_status {
    if constexpr (requires { Window::objection(*setup); }) {
      if (const std::string objection = Window::objection(*setup); !objection.empty()) {
        return host->report->fail(WEFT_DECLINED, objection.c_str());
      }
    }
    *window = reinterpret_cast<weft_osc_window*>(new Window(*setup));
    return WEFT_OK;
  });
}

/// The constructor takes the setup, and declines by throwing WEFT_DECLINED. A static `objection`,
/// which gives a reason or an empty string, declines more cheaply. A method returns a status or
/// nothing, and fails by throwing. Those for optional entries may be missing.
template <class Window>
constexpr weft_osc osc_table = [] {
  weft_osc table{
      .size = sizeof(weft_osc),
      .create = create_osc_window<Window>,
      .destroy = [](weft_osc_window* window) { delete reinterpret_cast<Window*>(window); },
      .attach = OscEntry<&Window::attach>::call,
      .detach = OscEntry<&Window::detach>::call,
      .put = OscEntry<&Window::put>::call,
      .get = OscEntry<&Window::get>::call,
      .update = OscEntry<&Window::update>::call,
      .flush = OscEntry<&Window::flush>::call,
      .flush_local = OscEntry<&Window::flush_local>::call,
      .fence = OscEntry<&Window::fence>::call,
      .lock = OscEntry<&Window::lock>::call,
      .unlock = OscEntry<&Window::unlock>::call,
  };
  if constexpr (requires { &Window::views; }) {
    table.views = [](weft_osc_window* window) {
      return reinterpret_cast<Window*>(window)->views();
    };
  }
  if constexpr (requires { &Window::lock_all; }) {
    table.lock_all = OscEntry<&Window::lock_all>::call;
    table.unlock_all = OscEntry<&Window::unlock_all>::call;
  }
  if constexpr (requires { &Window::complete; }) {
    table.complete = OscEntry<&Window::complete>::call;
  }
  if constexpr (requires { &Window::member; }) {
    table.member = OscEntry<&Window::member>::call;
  }
  return table;
}();

}  // namespace weft
