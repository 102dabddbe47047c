// Reading the kernel's account of each connection.
#include "watchdog.hpp"

#include <linux/tcp.h>
#include <netinet/in.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/timerfd.h>

#include <algorithm>

namespace weft::ucx {
namespace {

/// Linux's numbers, which the C library declares only beside an older `tcp_info`.
enum TcpState { established = 1, dialling = 2 };

void set_option(int socket, int level, int name, int value) {
  setsockopt(socket, level, name, &value, sizeof value);
}

}  // namespace

Keepalive::Keepalive(std::chrono::seconds timeout)
    : idle_seconds(std::clamp<int>(timeout.count() / 4, 1, UINT8_MAX)),
      interval_seconds(std::clamp<int>((timeout.count() + 7) / 8, 1, UINT8_MAX)) {}

void Keepalive::apply_to(int listener) const {
  set_option(listener, IPPROTO_TCP, TCP_KEEPIDLE, idle_seconds);
  set_option(listener, IPPROTO_TCP, TCP_KEEPINTVL, interval_seconds);
  set_option(listener, SOL_SOCKET, SO_KEEPALIVE, 1);
}

Watchdog::Watchdog(const Card& own, std::chrono::seconds timeout, int events)
    : own_(own),
      interval_(Duration(timeout) / rounds_in_timeout),
      all_have_heartbeats_(own.heartbeat.count() != 0) {
  if (own.listeners.empty()) {
    return;
  }
  timer_ = Descriptor(timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC));
  epoll_event readable{.events = EPOLLIN};
  if (!timer_ || epoll_ctl(events, EPOLL_CTL_ADD, timer_.get(), &readable) != 0) {
    fail(WEFT_ERR_OTHER, "cannot make a timer to watch the network: {}", system_reason());
  }
}

void Watchdog::watch(const Card& peer, const SocketAddress& listener, weft_process_name name) {
  peers_[listener] = name;
  all_have_heartbeats_ &=
      peer.heartbeat.count() != 0 && 3 * peer.heartbeat <= rounds_in_timeout * interval_;
  if (next_round_ == never) {
    plan_round();
  }
}

void Watchdog::plan_round() {
  // The coarse clock lags by up to a tick. Setting the timer also makes it unreadable.
  constexpr std::chrono::milliseconds longest_tick{10};
  const Duration delay = peers_.empty() ? Duration::zero() : interval_ + longest_tick;
  const itimerspec once{
      .it_value = {delay / std::chrono::seconds(1), (delay % std::chrono::seconds(1)).count()}};
  next_round_ = peers_.empty() ? never : coarse_now() + interval_;
  timerfd_settime(timer_.get(), 0, &once, nullptr);
}

bool Watchdog::was_accepted(int socket) const {
  const std::optional<SocketAddress> near = SocketAddress::near_end_of(socket);
  return near && std::ranges::count(own_.listeners, *near, &Listener::address) != 0;
}

bool Watchdog::examine(int socket, History& history) const {
  tcp_info facts{};
  socklen_t size = sizeof facts;
  if (getsockopt(socket, IPPROTO_TCP, TCP_INFO, &facts, &size) != 0 ||
      (facts.tcpi_state != established && facts.tcpi_state != dialling)) {
    return false;
  }
  // A full socket is probed at intervals of up to two minutes, so one lost probe means nothing.
  const bool repeats = facts.tcpi_retransmits > 0 || facts.tcpi_probes > 1;
  const bool is_answered = facts.tcpi_state == established &&
                           std::chrono::milliseconds(facts.tcpi_last_ack_recv) < interval_;
  history.unanswered = repeats && !is_answered ? history.unanswered + 1 : 0;
  // Once we have read all, the peer's kernel has either data to send or an idle connection to
  // probe.
  int unread = 0;
  ioctl(socket, FIONREAD, &unread);
  const bool has_heard =
      std::exchange(history.segments, facts.tcpi_segs_in) != facts.tcpi_segs_in || unread != 0;
  history.unheard = all_have_heartbeats_ && !has_heard ? history.unheard + 1 : 0;
  return std::max(history.unanswered, history.unheard) >= rounds_in_timeout;
}

std::vector<weft_process_name> Watchdog::make_round() {
  std::vector<weft_process_name> lost;
  std::map<int, History> earlier = std::exchange(histories_, {});
  for (const int socket : open_descriptors()) {
    const std::optional<SocketAddress> far = SocketAddress::far_end_of(socket);
    if (!far || (!peers_.contains(*far) && !was_accepted(socket))) {
      continue;
    }
    History& history = histories_[socket];
    history = earlier[socket].far == *far ? earlier[socket] : History{*far};
    if (examine(socket, history)) {
      silent_.insert(far->ip);
      if (const auto peer = peers_.find(*far); peer != peers_.end()) {
        lost.push_back(peer->second);
      } else {
        shutdown(socket, SHUT_RDWR);
      }
    }
  }
  plan_round();
  return lost;
}

}  // namespace weft::ucx
