// Finding a network that leads to a peer.
//
// RDMA comes first, and UCX judges whether it reaches. Of TCP, UCX believes that every interface
// leads everywhere, so where there is a choice we knock at the peer's listeners, best first. The
// kernel answers a knock, whatever the peer is doing.
#pragma once

#include <unordered_map>
#include <weft/descriptor.hpp>

#include "card.hpp"

namespace weft::ucx {

struct Path {
  enum class Kind : std::uint8_t {
    any,      ///< UCX chooses among all that the first workers have.
    not_tcp,  ///< The same, without TCP.
    tcp       ///< Between two listeners.
  };

  Kind kind = Kind::any;
  /// For `tcp`, positions among the listeners of the two cards.
  std::uint8_t near = 0;
  std::uint8_t far = 0;
};

/// What searches learn for later ones.
class Experience {
 public:
  using Duration = std::chrono::steady_clock::duration;

  /// The address that has answered, by network stack.
  std::unordered_map<std::uint64_t, IpAddress> proven;

  /// How long a knock from one of our listeners' interfaces has before the next is tried as well.
  /// It halves each time that it runs out, so that a useless interface soon costs nothing.
  Duration patience(std::size_t near) const;
  void note_silence(std::size_t near) { ++silences_[near]; }
  void note_answer(std::size_t near) { silences_[near] = 0; }

 private:
  std::unordered_map<std::size_t, unsigned> silences_;
};

class Search {
 public:
  /// Without `steers`, the only path is `any`. A knock fails after `timeout`.
  Search(const Card& own, Card peer, Experience& experience, bool steers,
         std::chrono::seconds timeout);

  const Card& peer() const { return peer_; }
  /// The path to give to UCX, if one is ready. It never waits.
  std::optional<Path> advance();
  /// UCX has refused the path that `advance` gave last.
  void reject(std::string reason);
  bool has_failed() const;
  /// What became of each path.
  std::string account() const;

 private:
  using Clock = std::chrono::steady_clock;

  struct Attempt {
    Path path;
    bool needs_knock = false;
    Descriptor knock;
    Clock::time_point start;
    bool is_overdue = false;
    std::string failure;
  };

  void add_tcp_attempts();
  /// Returns whether the peer's kernel has answered.
  bool knock(Attempt& attempt);

  const Card& own_;
  Card peer_;
  Experience& experience_;
  std::chrono::seconds timeout_;
  std::vector<Attempt> attempts_;
  Attempt* given_ = nullptr;
  std::vector<std::string> unusable_;  ///< The peer's addresses that were not tried, and why.
};

}  // namespace weft::ucx
