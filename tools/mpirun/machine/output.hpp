// Forwards the ranks' output without tearing lines. It runs on a thread of its own, so that a slow
// reader holds up neither signals nor the time limit.
#pragma once

#include <array>
#include <chrono>
#include <functional>
#include <list>
#include <string>
#include <string_view>
#include <vector>
#include <weft/descriptor.hpp>

#include "machine/mailbox.hpp"

namespace weft::mpirun {

/// Lives until the process ends, since its thread may be stuck in a write.
class Output {
 public:
  using Reader = std::function<void(std::string_view)>;

  /// `on_loss` is called on the output thread when bytes cannot be written, before any writer of
  /// them can notice.
  explicit Output(std::function<void()> on_loss);

  /// Returns what a rank writes to for its bytes to reach our descriptor `destination` (1 or 2).
  /// A `reader` sees them too, on the output thread, in whole lines unless the writer pauses.
  Descriptor open(int destination, std::string label, Reader reader = nullptr);

  /// Prints a line of our own to standard error, after what the ranks have already written.
  void say(std::string line);

  /// Forwards what has been written so far, and then calls `done` on the output thread. It waits
  /// for no process that may still hold a pipe.
  void finish(std::function<void()> done);

 private:
  using Clock = std::chrono::steady_clock;
  struct Sink;

  struct Stream {
    Descriptor source;  ///< Empty once it has ended.
    int destination = 0;
    Sink* sink = nullptr;
    std::string label;
    Reader reader;
    bool is_ours = false;
    std::string held;
    Clock::time_point held_since;
  };

  /// A file or terminal, which standard output and error may share.
  struct Sink {
    Stream* writer = nullptr;  ///< Is in the middle of a line; the others wait.
    Clock::time_point writer_since;
    bool inside_line = false;
    bool broken = false;
  };

  void run();
  void add(Stream stream);
  void read_ready(int timeout);
  void read(Stream& stream);
  bool forward(Stream& stream, Clock::time_point now);
  void forward_all();
  void write(Stream& stream, std::string_view bytes);

  Mailbox mailbox_;
  std::array<Sink, 2> sinks_;
  bool one_sink_ = false;
  std::list<Stream> streams_;
  std::vector<char> chunk_;
  std::function<void()> on_loss_;
  std::function<void()> done_;
};

}  // namespace weft::mpirun
