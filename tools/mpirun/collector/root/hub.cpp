// One loop over the port, those that have called it, and those that have proved themselves.
#include "collector/root/hub.hpp"

#include <sys/resource.h>

#include <cerrno>

#include "watch/background.hpp"

namespace weft::mpirun {
namespace {

/// Beyond this the oldest is dropped, so that strangers cannot use up the descriptors.
constexpr std::size_t most_callers = 512;
constexpr int accepted_at_once = 64;
constexpr int milliseconds_without_descriptors = 1000;

}  // namespace

void allow_many_descriptors() {
  if (rlimit limit{}; getrlimit(RLIMIT_NOFILE, &limit) == 0) {
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
  }
}

void Hub::start(RootPort port, Descriptor own_collector, Listener listener) {
  allow_many_descriptors();
  port_ = std::move(port);
  listener_ = std::move(listener);
  if (own_collector) {
    streams_[own_line].attach(std::move(own_collector));
  }
  const bool started = in_background([this] {
    while (true) {
      serve();
    }
  });
  if (!started) {
    port_ = {};
    streams_.clear();
    listener_.on_close(own_line);
  }
}

void Hub::send(Line line, const ToCollector& message) {
  mailbox_.post([this, line, bytes = encode(message)] {
    if (const auto found = streams_.find(line); found != streams_.end()) {
      found->second.send(bytes);
    }
  });
}

void Hub::close(Line line) {
  mailbox_.post([this, line] { close_now(line); });
}

void Hub::close_now(Line line) {
  if (streams_.erase(line) != 0) {
    listener_.on_close(line);
  }
}

void Hub::serve() {
  const bool pauses = std::exchange(lacks_descriptors_, false);
  std::vector<pollfd> awaited{{pauses ? -1 : port_.descriptor(), POLLIN, 0},
                              {mailbox_.descriptor(), POLLIN, 0}};
  std::size_t next = awaited.size();
  for (const auto& [line, stream] : streams_) {
    awaited.push_back(stream.awaited());
  }
  for (const Caller& caller : callers_) {
    awaited.push_back({caller.descriptor(), POLLIN, 0});
  }
  poll(awaited.data(), awaited.size(), pauses ? milliseconds_without_descriptors : -1);

  for (auto each = streams_.begin(); each != streams_.end();) {
    const Line line = each->first;
    MessageStream& stream = (each++)->second;
    const auto read = [&](auto bytes) { listener_.on_message(line, decode_for_root(bytes)); };
    if (awaited[next++].revents != 0 && !stream.advance(read)) {
      close_now(line);
    }
  }
  for (Caller& caller : std::exchange(callers_, {})) {
    const auto standing =
        awaited[next++].revents != 0 ? caller.advance() : Caller::Standing::unproven;
    if (standing == Caller::Standing::proven) {
      streams_[++last_line_].attach(caller.take_socket());
    } else if (standing == Caller::Standing::unproven) {
      callers_.push_back(std::move(caller));
    }
  }
  if (awaited.front().revents != 0) {
    admit_callers();
  }
  mailbox_.run();
}

void Hub::admit_callers() {
  for (int count = 0; count < accepted_at_once; ++count) {
    Caller caller = port_.accept();
    if (caller.descriptor() < 0) {
      const bool is_short = errno != EAGAIN && errno != ECONNABORTED;
      lacks_descriptors_ = is_short && callers_.empty();
      if (is_short && !callers_.empty()) {
        callers_.pop_front();
      }
      return;
    }
    callers_.push_back(std::move(caller));
    if (callers_.size() > most_callers) {
      callers_.pop_front();
    }
  }
}

}  // namespace weft::mpirun
