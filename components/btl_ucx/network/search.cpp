// Ranking the paths to a peer, and trying them.
#include "search.hpp"

#include <fmt/format.h>
#include <poll.h>

#include <algorithm>
#include <tuple>

namespace weft::ucx {
namespace {

/// The address from which the kernel would send there. It sends nothing. Sets errno if none.
std::optional<SocketAddress> source_for(const SocketAddress& target) {
  const Descriptor asking(socket(target.ip.family(), SOCK_DGRAM | SOCK_CLOEXEC, 0));
  if (!asking || target.connect(asking.get()) != 0) {
    return std::nullopt;
  }
  return SocketAddress::near_end_of(asking.get());
}

}  // namespace

Experience::Duration Experience::patience(std::size_t near) const {
  constexpr Duration longest = std::chrono::milliseconds(256);
  const auto found = silences_.find(near);
  return longest / (1U << (found == silences_.end() ? 0 : std::min(found->second, 7U)));
}

Search::Search(const Card& own, Card peer, Experience& experience, bool steers,
               std::chrono::seconds timeout)
    : own_(own), peer_(std::move(peer)), experience_(experience), timeout_(timeout) {
  if (!steers || own_.network_stack == peer_.network_stack || own_.listeners.empty() ||
      peer_.listeners.empty()) {
    attempts_.push_back({.path = {Path::Kind::any}});
    return;
  }
  if (own_.has_more_than_tcp && peer_.has_more_than_tcp) {
    attempts_.push_back({.path = {Path::Kind::not_tcp}});
  }
  add_tcp_attempts();
}

void Search::add_tcp_attempts() {
  struct Candidate {
    Path path;
    /// Higher is better. Both ends rank alike, so that they come to share one connection.
    std::tuple<bool, bool, int, int, IpAddress, IpAddress> merit;
  };
  const auto proven = experience_.proven.find(peer_.network_stack);
  std::vector<Candidate> candidates;
  for (std::size_t index = 0; index < peer_.listeners.size(); ++index) {
    const Listener& far = peer_.listeners[index];
    const IpAddress& target = far.address.ip;
    const std::optional<SocketAddress> source = source_for(far.address);
    if (!source || source->ip == target) {
      const std::string reason = source ? "this host has that address too" : system_reason();
      unusable_.push_back(fmt::format("to {}: {}", target.text(), reason));
      continue;
    }
    const auto near = std::ranges::max_element(own_.listeners, {}, [&](const Listener& each) {
      return each.address.ip.common_bits(source->ip);
    });
    const IpAddress& origin = near->address.ip;
    if (origin.family() != target.family()) {
      unusable_.push_back(fmt::format("to {}: UCX has no address of that family", target.text()));
      continue;
    }
    candidates.push_back(
        {{Path::Kind::tcp, static_cast<std::uint8_t>(near - own_.listeners.begin()),
          static_cast<std::uint8_t>(index)},
         {proven != experience_.proven.end() && proven->second == target, origin == source->ip,
          std::min(near->speed, far.speed), origin.common_bits(target), std::min(origin, target),
          std::max(origin, target)}});
  }
  std::ranges::sort(candidates, std::greater(), &Candidate::merit);
  for (const Candidate& candidate : candidates) {
    const bool is_proven = std::get<0>(candidate.merit);
    attempts_.push_back({candidate.path, candidates.size() > 1 && !is_proven});
  }
}

bool Search::knock(Attempt& attempt) {
  const SocketAddress& target = peer_.listeners[attempt.path.far].address;
  if (!attempt.knock) {
    attempt.start = Clock::now();
    attempt.knock =
        Descriptor(socket(target.ip.family(), SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    if (!attempt.knock || (target.connect(attempt.knock.get()) != 0 && errno != EINPROGRESS)) {
      attempt.failure = system_reason();
      return false;
    }
  }
  if (pollfd ended{attempt.knock.get(), POLLOUT, 0}; poll(&ended, 1, 0) <= 0) {
    if (Clock::now() - attempt.start >= timeout_) {
      attempt.failure = fmt::format("no answer in {} s (btl_ucx_timeout)", timeout_.count());
    }
    return false;
  }
  int error = 0;
  socklen_t size = sizeof error;
  getsockopt(attempt.knock.get(), SOL_SOCKET, SO_ERROR, &error, &size);
  if (error != 0) {
    attempt.failure = std::generic_category().message(error);
    return false;
  }
  experience_.note_answer(attempt.path.near);
  experience_.proven[peer_.network_stack] = target.ip;
  return true;
}

std::optional<Path> Search::advance() {
  for (Attempt& attempt : attempts_) {
    if (!attempt.failure.empty()) {
      continue;
    }
    if (!attempt.needs_knock || knock(attempt)) {
      attempt.knock = Descriptor();
      given_ = &attempt;
      return attempt.path;
    }
    if (attempt.failure.empty() && !attempt.is_overdue) {
      if (Clock::now() - attempt.start < experience_.patience(attempt.path.near)) {
        break;
      }
      attempt.is_overdue = true;
      experience_.note_silence(attempt.path.near);
    }
  }
  return std::nullopt;
}

void Search::reject(std::string reason) {
  given_->failure = std::move(reason);
}

bool Search::has_failed() const {
  return std::ranges::none_of(attempts_, &std::string::empty, &Attempt::failure);
}

std::string Search::account() const {
  std::vector<std::string> lines;
  for (const Attempt& attempt : attempts_) {
    const Path& path = attempt.path;
    if (path.kind == Path::Kind::tcp) {
      lines.push_back(fmt::format("from {} to {}: {}", own_.listeners[path.near].address.ip.text(),
                                  peer_.listeners[path.far].address.ip.text(), attempt.failure));
    } else {
      lines.push_back((path.kind == Path::Kind::any ? "" : "without TCP: ") + attempt.failure);
    }
  }
  lines.insert(lines.end(), unusable_.begin(), unusable_.end());
  return fmt::format("{}", fmt::join(lines, "; "));
}

}  // namespace weft::ucx
