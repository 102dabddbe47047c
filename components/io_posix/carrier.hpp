// Who carries an access out: the thread that asked for it, or the file's worker. An access is
// written once for both. It makes no system call and calls no service except through these.
#pragma once

#include <weft/io.h>

#include <functional>
#include <weft/plugin.hpp>

namespace weft::posix {

class Carrier {
 public:
  /// Runs `work`, which makes system calls and calls no service.
  template <class Work>
  void block(const Work& work) {
    run_system_calls(std::cref(work));
  }
  /// Runs `step`, which calls services, until it answers true. Between two runs it waits for
  /// `news`, which it clears, and which a completion or the step itself sets.
  template <class Step>
  void drive(const Step& step, bool& news) {
    run_steps(std::cref(step), news);
  }
  /// Fills `part` from the stream of a write, or hands it to that of a read.
  void pass(weft_io_stream& stream, weft_run part) {
    bool news = false;
    drive([&] { return check(stream.pass(&stream, part)) == WEFT_OK; }, news);
  }

 protected:
  ~Carrier() = default;

 private:
  virtual void run_system_calls(const std::function<void()>& work) = 0;
  virtual void run_steps(const std::function<bool()>& step, bool& news) = 0;
};

/// The thread that is in the MPI call.
class Caller final : public Carrier {
  void run_system_calls(const std::function<void()>& work) override {
    run_blocking(std::cref(work));
  }
  void run_steps(const std::function<bool()>& step, bool& news) override {
    for (news = false; !step(); news = false) {
      wait_for("the other ranks' parts of a collective write", [&] { return news; });
    }
  }
};

}  // namespace weft::posix
