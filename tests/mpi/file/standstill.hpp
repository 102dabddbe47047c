// Holding up io_posix's reads and writes, to see what the program can do meanwhile.
#pragma once

#include <atomic>

#include "system_calls.hpp"

namespace weft::test {

inline bool moves_data(const SystemCall& call) {
  return call.name == "pread" || call.name == "pwrite";
}

/// Reads and writes stand still until `release`, and then answer with `error` if that is given.
class Standstill {
 public:
  explicit Standstill(int error = 0)
      : watch_([this, error](const SystemCall& call) -> Answer {
          if (!moves_data(call)) {
            return std::nullopt;
          }
          released_.wait(false);
          return error != 0 ? refusal(error) : std::nullopt;
        }) {}

  void release() {
    released_ = true;
    released_.notify_all();
  }

 private:
  std::atomic<bool> released_ = false;
  Watch watch_;
};

}  // namespace weft::test
