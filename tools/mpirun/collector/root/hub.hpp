// The root's connections with its collectors, served by a thread of their own.
#pragma once

#include <deque>
#include <functional>
#include <map>

#include "collector/wire/port.hpp"
#include "collector/wire/stream.hpp"
#include "machine/mailbox.hpp"

namespace weft::mpirun {

/// Raises this process's limit as far as it may. A Hub does so when it starts.
void allow_many_descriptors();

/// It lives until the process ends. Any thread may call it, and no call waits.
class Hub {
 public:
  /// Numbers are never used again.
  using Line = std::uint64_t;
  /// That of the collector in this process, if there is one.
  static constexpr Line own_line = 0;

  /// Both are called in the hub's thread. If `on_message` throws, the line is closed.
  struct Listener {
    std::function<void(Line, ToRoot)> on_message;
    std::function<void(Line)> on_close;
  };

  /// Either of `port` and `own_collector` may be empty.
  void start(RootPort port, Descriptor own_collector, Listener listener);
  void send(Line line, const ToCollector& message);
  void close(Line line);

 private:
  void serve();
  void admit_callers();
  void close_now(Line line);

  RootPort port_;
  Listener listener_;
  Mailbox mailbox_;
  /// The oldest comes first.
  std::deque<Caller> callers_;
  std::map<Line, MessageStream> streams_;
  Line last_line_ = own_line;
  bool lacks_descriptors_ = false;
};

}  // namespace weft::mpirun
