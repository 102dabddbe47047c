// Whole lines go out at once. An unfinished line is held for a moment, in case the rest is on its
// way, and then shown, since it may be a prompt; others then wait a while for it to end.
#include "machine/output.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include <algorithm>
#include <thread>

#include "machine/streams.hpp"

namespace weft::mpirun {
namespace {

constexpr std::chrono::milliseconds hold_time{20};
constexpr std::chrono::milliseconds wait_for_line_end{1000};
/// What a pipe holds. A stream with this much held is not read, which slows its rank down.
constexpr std::size_t chunk_size = 64 << 10;
/// A stream that is fed cannot be slowed down, so with this much held it waits for no other's line.
constexpr std::size_t most_held = 4 << 20;
/// Once the ranks are gone, so many more reads empty even an enlarged pipe or a pseudo-terminal.
constexpr int last_rounds = 32;

bool same_file(int first, int second) {
  struct stat one {};
  struct stat other {};
  return fstat(first, &one) == 0 && fstat(second, &other) == 0 && one.st_dev == other.st_dev &&
         one.st_ino == other.st_ino;
}

bool is_full(const Output::Stream* stream) {
  return stream != nullptr && (stream->held.size() >= chunk_size || is_full(stream->copy));
}

}  // namespace

Output::Output(std::function<void(Fault)> on_fault)
    : one_sink_(same_file(STDOUT_FILENO, STDERR_FILENO)),
      chunk_(chunk_size),
      on_fault_(std::move(on_fault)) {
  std::thread([this] { run(); }).detach();
}

void Output::connect(Descriptor pipe, Route route, Reader reader) {
  fcntl(pipe.get(), F_SETFL, O_NONBLOCK);
  mailbox_.post(
      [this, number = pipe.release(), route = std::move(route), reader = std::move(reader)] {
        Stream& stream = open(route, reader);
        sources_.push_back({Descriptor(number), &stream,
                            [&stream](std::string_view bytes) { feed(stream, bytes); }});
      });
}

void Output::divert(Descriptor pipe, Reader reader) {
  fcntl(pipe.get(), F_SETFL, O_NONBLOCK);
  mailbox_.post([this, number = pipe.release(), reader = std::move(reader)] {
    sources_.push_back({Descriptor(number), nullptr, reader});
  });
}

Output::Sink& Output::sink_of(const Route& route) {
  return route.file != nullptr
             ? file_sinks_[route.file]
             : own_sinks_[one_sink_ || route.destination == STDOUT_FILENO ? 0 : 1];
}

Output::Stream& Output::open(Route route, Reader reader) {
  const Route shown{.destination = route.destination, .label = route.label};
  if (const auto own = route.file != nullptr ? route.file->own_stream() : std::nullopt) {
    route.destination = *own;
    route.file = nullptr;
  }
  Stream* const copy = route.copy && &sink_of(route) != &sink_of(shown) ? &open(shown) : nullptr;
  return streams_.emplace_back(
      Stream{.route = route, .sink = &sink_of(route), .copy = copy, .reader = std::move(reader)});
}

void Output::feed(Stream& stream, std::string_view bytes) {
  if (stream.held.empty()) {
    stream.held_since = Clock::now();
  }
  stream.held += bytes;
  stream.is_open = !bytes.empty();
  if (stream.copy != nullptr) {
    feed(*stream.copy, bytes);
  }
}

Output::Stream& Output::add_own(int destination, std::string text) {
  Stream& stream = open({.destination = destination});
  stream.is_ours = true;
  stream.is_open = false;
  stream.held = std::move(text);
  return stream;
}

void Output::say(std::string line) {
  mailbox_.post([this, line = std::move(line)] {
    // A rank's unfinished last line is let go at its pipe's end, which takes a read of its own.
    read_ready(0);
    read_ready(0);
    add_own(STDERR_FILENO, line + '\n');
  });
}

void Output::finish(std::function<std::string()> summary, std::function<void()> done) {
  mailbox_.post([this, summary = std::move(summary), done = std::move(done)] {
    summary_ = summary;
    done_ = done;
  });
}

void Output::run() {
  while (!done_) {
    const bool holding = std::any_of(streams_.begin(), streams_.end(),
                                     [](const Stream& stream) { return !stream.held.empty(); });
    read_ready(holding ? static_cast<int>(hold_time.count()) : -1);
    mailbox_.run();
    forward_all();
  }
  drain();
  done_();
}

void Output::drain() {
  for (Source& source : sources_) {
    for (int round = 0; round < last_rounds && source.pipe; ++round) {
      read(source);
    }
    end(source);
  }
  for (Stream& stream : streams_) {
    stream.is_open = false;
  }
  // Every round lets a stream that is inside a line end it, or moves a failed file's bytes on.
  while (!streams_.empty()) {
    forward_all();
  }
  for (const auto& [file, sink] : file_sinks_) {
    if (!file->close()) {
      note_fault(*file);
    }
  }
  add_own(STDOUT_FILENO, summary_());
  forward_all();
}

void Output::read_ready(int timeout) {
  std::vector<pollfd> awaited;
  awaited.reserve(sources_.size() + 1);
  std::vector<Source*> polled;
  for (Source& source : sources_) {
    if (source.pipe && !is_full(source.stream)) {
      awaited.push_back({source.pipe.get(), POLLIN, 0});
      polled.push_back(&source);
    }
  }
  awaited.push_back({mailbox_.descriptor(), POLLIN, 0});
  poll(awaited.data(), awaited.size(), timeout);
  for (std::size_t index = 0; index < polled.size(); ++index) {
    if (awaited[index].revents != 0) {
      read(*polled[index]);
    }
  }
}

void Output::read(Source& source) {
  const ssize_t count = ::read(source.pipe.get(), chunk_.data(), chunk_.size());
  if (count > 0) {
    source.take({chunk_.data(), static_cast<std::size_t>(count)});
  } else if (count == 0 || errno != EAGAIN || done_) {
    end(source);
  }
}

void Output::end(Source& source) {
  if (source.pipe) {
    source.pipe = {};
    source.stream = nullptr;
    source.take({});
  }
}

void Output::forward_all() {
  const Clock::time_point now = Clock::now();
  for (Stream& stream : streams_) {
    if (Sink& sink = *stream.sink; sink.writer == &stream) {
      sink.writer_is_overdue = !forward(stream, now) && now - sink.writer_since > wait_for_line_end;
    }
  }
  // Whole lines first, so that they need not wait for an unfinished one.
  for (const Clock::time_point time : {Clock::time_point(), now}) {
    for (Stream& stream : streams_) {
      forward(stream, time);
    }
  }
  for (Source& source : sources_) {
    // The rank now gets SIGPIPE, as it would from the reader itself.
    if (source.stream != nullptr && source.stream->route.file == nullptr &&
        source.stream->sink->broken) {
      end(source);
    }
  }
  sources_.remove_if([](const Source& source) { return !source.pipe; });
  streams_.remove_if([](const Stream& stream) {
    return !stream.is_open && stream.held.empty() && stream.sink->writer != &stream;
  });
}

/// Returns whether anything was written.
bool Output::forward(Stream& stream, Clock::time_point now) {
  Sink& sink = *stream.sink;
  if (sink.writer != nullptr && sink.writer != &stream) {
    if (stream.held.size() < (sink.writer_is_overdue ? 1 : most_held)) {
      return false;
    }
    sink.writer = nullptr;
  }
  std::size_t size = stream.held.rfind('\n') + 1;
  const bool due = sink.writer == &stream || now - stream.held_since >= hold_time;
  if (!stream.is_open || (size == 0 && (due || stream.held.size() >= chunk_size))) {
    size = stream.held.size();
  }
  if (size > 0) {
    const std::string_view bytes = std::string_view(stream.held).substr(0, size);
    if (!write(stream, bytes) && stream.route.file != nullptr && !stream.route.copy) {
      sink.writer = nullptr;
      stream.route.file = nullptr;
      stream.sink = &sink_of(stream.route);
      return false;
    }
    if (stream.reader) {
      stream.reader(bytes);
    }
    stream.held.erase(0, size);
    stream.held_since = Clock::now();
    if (sink.writer != &stream) {
      sink.writer_since = stream.held_since;
    }
    sink.writer = sink.inside_line ? &stream : nullptr;
    sink.writer_is_overdue = false;
  }
  if (!stream.is_open) {
    sink.writer = nullptr;
  }
  return size > 0;
}

/// Returns whether the sink has taken the bytes.
bool Output::write(Stream& stream, std::string_view bytes) {
  Sink& sink = *stream.sink;
  const Route& route = stream.route;
  const bool continues = sink.writer == &stream;
  std::string sifted;
  if (route.sieve != nullptr) {
    bytes = sifted = route.sieve(bytes);
    if (bytes.empty()) {
      return true;
    }
  }
  const bool ends_line = bytes.ends_with('\n');
  std::string labelled;
  // Output with no labels is passed on byte for byte.
  if (route.label || stream.is_ours) {
    const std::string label = route.label ? route.label() : "";
    labelled = sink.inside_line && !continues ? "\n" : "";
    for (bool first = true; !bytes.empty(); first = false) {
      const std::size_t length = std::min(bytes.find('\n'), bytes.size() - 1) + 1;
      labelled.append(first && continues ? "" : label).append(bytes.substr(0, length));
      bytes.remove_prefix(length);
    }
    bytes = labelled;
  }
  sink.inside_line = !ends_line;
  if (sink.broken) {
    return false;
  }
  if (route.file != nullptr && !route.file->append(bytes)) {
    sink.broken = true;
    note_fault(*route.file);
  } else if (route.file == nullptr && !write_all(route.destination, bytes)) {
    sink.broken = true;
    const std::string reason = system_reason();
    on_fault_(Fault::own_stream);
    write_all(STDERR_FILENO, fmt::format("weft: cannot write the job's output: {}\n", reason));
  }
  return !sink.broken;
}

/// A full disk fails every rank's file, and is told of once.
void Output::note_fault(const OutputFile& file) {
  const std::string reason = system_reason();
  if (!std::exchange(file_has_failed_, true)) {
    on_fault_(Fault::file);
    add_own(STDERR_FILENO,
            fmt::format("weft: cannot write to {}: {}; output that a file refuses comes here\n",
                        file.path(), reason));
  }
}

}  // namespace weft::mpirun
