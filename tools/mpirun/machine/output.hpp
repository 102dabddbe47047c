// Forwards the ranks' output without tearing lines. It runs on a thread of its own, so that a slow
// reader holds up neither signals nor the time limit.
#pragma once

#include <array>
#include <chrono>
#include <functional>
#include <list>
#include <map>
#include <string>
#include <string_view>
#include <vector>
#include <weft/descriptor.hpp>

#include "machine/mailbox.hpp"
#include "machine/output_file.hpp"

namespace weft::mpirun {

/// Where one stream's bytes go.
struct Route {
  using Label = std::function<std::string()>;

  int destination = STDOUT_FILENO;  ///< Our descriptor 1 or 2.
  OutputFile* file = nullptr;       ///< Takes the destination's place until it fails.
  bool copy = false;                ///< The destination gets what the file gets.
  Label label;                      ///< Gives the start of each line, on the output thread.
  /// Gives what is worth passing on of some lines.
  std::string (*sieve)(std::string_view) = nullptr;
};

/// Lives until the process ends, since its thread may be stuck in a write.
class Output {
  using Clock = std::chrono::steady_clock;
  struct Sink;

 public:
  using Reader = std::function<void(std::string_view)>;

  /// What cannot be written to. A file's bytes then go to our own stream; that stream's are lost.
  enum class Fault { file, own_stream };

  /// What is on its way from one writer to one sink. Its members are Output's alone.
  struct Stream {
    Route route;
    Sink* sink = nullptr;
    Stream* copy = nullptr;
    Reader reader;
    bool is_open = true;
    bool is_ours = false;
    std::string held;
    Clock::time_point held_since;
  };

  /// `on_fault` is called on the output thread, before any writer can notice.
  explicit Output(std::function<void(Fault)> on_fault);

  /// Sends what comes from `pipe` along `route`. A `reader` sees it too, on the output thread, in
  /// whole lines unless the writer pauses.
  void connect(Descriptor pipe, Route route, Reader reader = nullptr);

  /// Gives what comes from `pipe` to `reader` alone, on the output thread, and no bytes at its end.
  void divert(Descriptor pipe, Reader reader);

  /// For such a reader: a stream whose bytes it supplies itself. No bytes end it, after which it
  /// must not be used.
  Stream& open(Route route, Reader reader = nullptr);
  static void feed(Stream& stream, std::string_view bytes);

  /// Prints a line of our own to standard error, after what the ranks have already written.
  void say(std::string line);

  /// Forwards what has been written so far, adds `summary` to standard output, and calls `done`.
  /// Both run on the output thread. It waits for no process that may still hold a pipe.
  void finish(std::function<std::string()> summary, std::function<void()> done);

 private:
  struct Source {
    Descriptor pipe;           ///< Empty once it has ended.
    Stream* stream = nullptr;  ///< Null if it is diverted.
    Reader take;
  };

  /// A file or terminal, which many streams may share.
  struct Sink {
    Stream* writer = nullptr;  ///< Is in the middle of a line; the others wait.
    Clock::time_point writer_since;
    bool writer_is_overdue = false;  ///< It may still go on, if nobody else has anything to say.
    bool inside_line = false;
    bool broken = false;
  };

  void run();
  void drain();
  Sink& sink_of(const Route& route);
  Stream& add_own(int destination, std::string text);
  void read_ready(int timeout);
  void read(Source& source);
  static void end(Source& source);
  bool forward(Stream& stream, Clock::time_point now);
  void forward_all();
  bool write(Stream& stream, std::string_view bytes);
  void note_fault(const OutputFile& file);

  Mailbox mailbox_;
  std::array<Sink, 2> own_sinks_;
  bool one_sink_ = false;
  std::map<OutputFile*, Sink> file_sinks_;
  bool file_has_failed_ = false;
  std::list<Source> sources_;
  std::list<Stream> streams_;
  std::vector<char> chunk_;
  std::function<void(Fault)> on_fault_;
  std::function<std::string()> summary_;
  std::function<void()> done_;
};

}  // namespace weft::mpirun
