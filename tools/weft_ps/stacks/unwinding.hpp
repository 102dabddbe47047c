// From a thread's registers and stack to the addresses of its calls.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "stacks/capture.hpp"

struct Dwfl;

namespace weft::ps {

struct Address {
  /// The program or library, as its process knows it. Empty for code that is in none.
  std::string module{};
  /// By which we can open that file. Empty if we cannot.
  std::string path{};
  /// In the file: inside the instruction that runs, or that has made the call.
  std::uint64_t offset = 0;
};

struct Unwound {
  /// From the innermost.
  std::vector<Address> calls;
  /// Whether they reach the start of the thread.
  bool whole = false;
};

class Unwinder {
 public:
  explicit Unwinder(const ProcessCapture& process);
  Unwinder(const Unwinder&) = delete;

  Unwound unwind(const ThreadCapture& thread);

  /// What libdw's callbacks work on.
  struct Subject {
    const ProcessCapture& process;
    const ThreadCapture* thread = nullptr;
  };

 private:
  Subject subject_;
  std::unique_ptr<Dwfl, void (*)(Dwfl*)> session_;
  bool attached_ = false;
};

}  // namespace weft::ps
