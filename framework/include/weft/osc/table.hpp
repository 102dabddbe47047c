// Makes an osc's table from a C++ class that has a method for each entry.
#pragma once

#include <weft/osc.h>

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

/// The constructor takes the setup, and declines by throwing WEFT_DECLINED. A method returns a
/// status or nothing, and fails by throwing.
template <class Window>
constexpr weft_osc osc_table{
    .size = sizeof(weft_osc),
    .create =
        [](const weft_osc_setup* setup, weft_osc_window** window) {
          return guarded([&] { *window = reinterpret_cast<weft_osc_window*>(new Window(*setup)); });
        },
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

}  // namespace weft
