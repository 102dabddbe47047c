// Naming the file that was being loaded when a process crashed.
#pragma once

#include <string>

namespace weft {

/// While one lives, a fatal signal on its thread prints the line, and then takes its usual course.
/// There is one at a time.
class CrashNotice {
 public:
  explicit CrashNotice(std::string line);
  CrashNotice(const CrashNotice&) = delete;
  CrashNotice& operator=(const CrashNotice&) = delete;
  ~CrashNotice();

  void say_instead(std::string line);

 private:
  std::string line_;
};

}  // namespace weft
