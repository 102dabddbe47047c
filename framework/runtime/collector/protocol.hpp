// What a rank and its node's collector say to each other. Each message is one packet on a local
// socket. What a rank is doing is not among them: that is on the board.
#pragma once

#include <fmt/core.h>

#include <cerrno>
#include <cstdint>
#include <span>
#include <string>
#include <vector>
#include <weft/process.hpp>
#include <weft/wire.hpp>

#include "system/abstract_address.hpp"
#include "system/secret_socket.hpp"

namespace weft::collector {

/// As its first word, makes mpirun a collector. The rank that starts it is at `starter_descriptor`.
inline constexpr const char* role_option = "--collect";
inline constexpr int starter_descriptor = 3;

/// How collectors reach the root, where that is mpirun or the collector of a job's parents. It
/// holds secrets, and so must never stand on a command line.
inline constexpr const char* root_variable = "WEFT_LAUNCHER_ROOT";

inline constexpr std::size_t longest_packet = 1 << 16;
/// A collector sends fates one at a time, with few words on each.
inline constexpr std::size_t longest_fates = 256;

/// The first packet to a collector.
struct Charge {
  std::uint64_t job = 0;
  int size = 0;
  /// Those of this node, in order. The first has started the collector.
  std::vector<int> ranks;
  /// Whether the collector is the root too.
  bool is_root = false;
  /// If not, the job is this one process, and only its own mpirun has to reach the root.
  bool has_launcher = false;
  bool is_profiled = false;
  bool outlives_deaths = false;

  std::vector<std::byte> encode() const {
    WireWriter writer;
    writer.value(job).value(size).value(is_root).value(has_launcher).value(is_profiled);
    writer.value(outlives_deaths);
    for (const int rank : ranks) {
      writer.value(rank);
    }
    return writer.take();
  }

  static Charge decode(std::span<const std::byte> bytes) {
    WireReader reader(bytes);
    Charge charge{.job = reader.value<std::uint64_t>(),
                  .size = reader.value<int>(),
                  .ranks = {},
                  .is_root = reader.value<bool>(),
                  .has_launcher = reader.value<bool>(),
                  .is_profiled = reader.value<bool>(),
                  .outlives_deaths = reader.value<bool>()};
    while (!reader.at_end()) {
      charge.ranks.push_back(reader.value<int>());
    }
    return charge;
  }
};

/// The collector's answer, which the rank that started it publishes after its record.
struct Address {
  /// As in `board_variable`.
  std::string board;
  SocketAddress socket;
  /// Tells apart the programs that a script runs one after another as the same job. Rank 0's
  /// counts.
  std::uint64_t run = 0;
  /// As in `root_variable`. Empty unless this collector is the root.
  std::string root;

  std::vector<std::byte> encode() const {
    return WireWriter().text(board).value(socket).value(run).text(root).take();
  }

  static Address decode(std::span<const std::byte> bytes) {
    WireReader reader(bytes);
    return {reader.text(), reader.value<SocketAddress>(), reader.value<std::uint64_t>(),
            reader.text()};
  }
};

inline AbstractAddress place_of(const SocketAddress& socket) {
  return AbstractAddress(fmt::format("weft-collector-{:016x}", socket.name));
}

inline bool leads_to_our_user(int socket) {
  errno = EACCES;
  const std::optional<ucred> far_end = far_end_of(socket);
  return far_end && far_end->uid == geteuid();
}

/// The first byte of every later packet from a rank.
enum class Word : std::uint8_t {
  hello,  ///< A rank's first, but for the starter's. The secret and the rank follow.
  root,   ///< From the starter. The run and the root's address follow.
  /// The answer is the value for `root_variable`.
  ask_for_root,
  /// As `hello`, but on a second socket, on which the collector then sends nothing but fates.
  listen,
  plea,    ///< A Plea follows, for the root.
  halted,  ///< As `Notice::halted`.
  /// Each of the rest is answered once the rank may end. Launchers kill what a rank leaves behind,
  /// so the rank stays while the root still needs this node.
  failing,     ///< It is ending the job, and has said why.
  terminated,  ///< It is profiled, and SIGTERM is ending it.
  leaving      ///< It has finalized, and exits.
};

}  // namespace weft::collector
