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
/// Once the ranks are gone, so many more reads empty even an enlarged pipe or a pseudo-terminal.
constexpr int last_rounds = 32;

bool same_file(int first, int second) {
  struct stat one {};
  struct stat other {};
  return fstat(first, &one) == 0 && fstat(second, &other) == 0 && one.st_dev == other.st_dev &&
         one.st_ino == other.st_ino;
}

}  // namespace

Output::Output(std::function<void()> on_loss)
    : one_sink_(same_file(STDOUT_FILENO, STDERR_FILENO)),
      chunk_(chunk_size),
      on_loss_(std::move(on_loss)) {
  std::thread([this] { run(); }).detach();
}

Descriptor Output::open(int destination, std::string label, Reader reader) {
  Pipe pipe = make_pipe_towards(destination);
  fcntl(pipe.reader.get(), F_SETFL, O_NONBLOCK);
  mailbox_.post([this, source = pipe.reader.release(), destination, label = std::move(label),
                 reader = std::move(reader)] {
    add({.source = Descriptor(source),
         .destination = destination,
         .label = label,
         .reader = reader});
  });
  return std::move(pipe.writer);
}

void Output::say(std::string line) {
  mailbox_.post([this, line = std::move(line)] {
    read_ready(0);
    add({.destination = STDERR_FILENO, .is_ours = true, .held = line + '\n'});
  });
}

void Output::finish(std::function<void()> done) {
  mailbox_.post([this, done = std::move(done)] { done_ = done; });
}

void Output::add(Stream stream) {
  stream.sink = &sinks_[one_sink_ || stream.destination == STDOUT_FILENO ? 0 : 1];
  streams_.push_back(std::move(stream));
}

void Output::run() {
  while (!done_) {
    const bool holding = std::any_of(streams_.begin(), streams_.end(),
                                     [](const Stream& stream) { return !stream.held.empty(); });
    read_ready(holding ? static_cast<int>(hold_time.count()) : -1);
    mailbox_.run();
    forward_all();
  }

  // One stream at a time, starting with any that is inside a line.
  streams_.sort([](const Stream& left, const Stream& right) {
    return left.sink->writer == &left && right.sink->writer != &right;
  });
  for (Stream& stream : streams_) {
    for (int round = 0; round < last_rounds && stream.source; ++round) {
      read(stream);
    }
    stream.source = {};
    forward(stream, Clock::now());
  }
  done_();
}

void Output::read_ready(int timeout) {
  std::vector<pollfd> awaited;
  awaited.reserve(streams_.size() + 1);
  std::vector<Stream*> polled;
  for (Stream& stream : streams_) {
    if (stream.source && stream.held.size() < chunk_size) {
      awaited.push_back({stream.source.get(), POLLIN, 0});
      polled.push_back(&stream);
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

void Output::read(Stream& stream) {
  const ssize_t count = ::read(stream.source.get(), chunk_.data(), chunk_.size());
  if (count > 0) {
    if (stream.held.empty()) {
      stream.held_since = Clock::now();
    }
    stream.held.append(chunk_.data(), count);
  } else if (count == 0 || errno != EAGAIN || done_) {
    stream.source = {};
  }
}

void Output::forward_all() {
  const Clock::time_point now = Clock::now();
  for (Sink& sink : sinks_) {
    if (sink.writer != nullptr && !forward(*sink.writer, now) &&
        now - sink.writer_since > wait_for_line_end) {
      // The line may still be continued, if nobody else has anything to say.
      const bool wanted = std::any_of(streams_.begin(), streams_.end(), [&](const Stream& stream) {
        return stream.sink == &sink && !stream.held.empty();
      });
      sink.writer = wanted ? nullptr : sink.writer;
    }
  }
  // Whole lines first, so that they need not wait for an unfinished one.
  for (const Clock::time_point time : {Clock::time_point(), now}) {
    for (Stream& stream : streams_) {
      forward(stream, time);
    }
  }
  streams_.remove_if([](const Stream& stream) {
    return !stream.source && stream.held.empty() && stream.sink->writer != &stream;
  });
}

/// Returns whether anything was written.
bool Output::forward(Stream& stream, Clock::time_point now) {
  Sink& sink = *stream.sink;
  if (sink.writer != nullptr && sink.writer != &stream) {
    return false;
  }
  std::size_t size = stream.held.rfind('\n') + 1;
  const bool due = sink.writer == &stream || now - stream.held_since >= hold_time;
  if (!stream.source || (size == 0 && (due || stream.held.size() >= chunk_size))) {
    size = stream.held.size();
  }
  if (size > 0) {
    if (stream.reader) {
      stream.reader(std::string_view(stream.held).substr(0, size));
    }
    write(stream, std::string_view(stream.held).substr(0, size));
    stream.held.erase(0, size);
    stream.held_since = Clock::now();
    if (sink.writer != &stream) {
      sink.writer_since = stream.held_since;
    }
    sink.writer = sink.inside_line ? &stream : nullptr;
  }
  if (sink.broken) {
    // The rank now gets SIGPIPE, as it would from the reader itself.
    stream.source = {};
  }
  if (!stream.source) {
    sink.writer = nullptr;
  }
  return size > 0;
}

void Output::write(Stream& stream, std::string_view bytes) {
  Sink& sink = *stream.sink;
  const bool continues = sink.writer == &stream;
  const bool ends_line = bytes.ends_with('\n');
  std::string labelled;
  // Output with no labels is passed on byte for byte.
  if (!stream.label.empty() || stream.is_ours) {
    labelled = sink.inside_line && !continues ? "\n" : "";
    for (bool first = true; !bytes.empty(); first = false) {
      const std::size_t length = std::min(bytes.find('\n'), bytes.size() - 1) + 1;
      labelled.append(first && continues ? "" : stream.label).append(bytes.substr(0, length));
      bytes.remove_prefix(length);
    }
    bytes = labelled;
  }
  sink.inside_line = !ends_line;
  if (!sink.broken && !write_all(stream.destination, bytes)) {
    sink.broken = true;
    const std::string reason = system_reason();
    on_loss_();
    write_all(STDERR_FILENO, fmt::format("weft: cannot write the job's output: {}\n", reason));
  }
}

}  // namespace weft::mpirun
