// What collectors and their root say to each other. Nothing is said of a job whose ranks are busy.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "picture/picture.hpp"
#include "profile/profile.hpp"
#include "runtime/launcher/fates.hpp"

namespace weft::mpirun {

using Bytes = std::vector<std::byte>;

/// A collector's first message.
struct Hello {
  std::uint64_t job = 0;
  /// See `collector::Address`.
  std::uint64_t run = 0;
  int size = 0;
  std::string host;
  /// In order.
  std::vector<int> ranks;
};

/// Is sent whenever it changes.
struct NodeState {
  /// 0 unless each rank has finalized and exited, or is in a wait that only another can end. It is
  /// then a hash of all that a verdict depends on, but for the heartbeats.
  std::uint64_t stillness = 0;
  /// Those that have finalized and exited since the last such message.
  std::vector<int> ended;
  /// Whether no rank is left in MPI, nor can enter it again.
  bool is_over = false;
  /// As `ended`, for those that have died in a job that outlives them.
  std::vector<int> dead{};
};

/// All that a collector knows of how.
inline constexpr const char* remote_death = "has died";

/// The first sign on a node that the job is coming to a bad end.
enum class Mishap : std::uint8_t {
  failure,      ///< A rank has aborted, crashed, or exited without finalizing.
  termination,  ///< SIGTERM has ended a rank, or is ending one.
  death         ///< A rank has gone without a word.
};

struct Answer {
  /// Stands for the question's number in what a collector sends unasked, before it may be killed.
  static constexpr std::uint64_t last_picture = 0;
  /// The same for profiles. These come before the state that says that the node is over.
  static constexpr std::uint64_t last_profiles = 1;

  std::uint64_t question = 0;
  /// As in a NodeState, and from the same reading as `ranks`.
  std::uint64_t stillness = 0;
  std::vector<RankPicture> ranks{};
  std::vector<RankProfile> profiles{};
};

using ToRoot = std::variant<Hello, NodeState, Mishap, Answer, Plea>;

struct Question {
  enum class Kind : std::uint8_t { stillness, snapshot, picture, profiles };

  Kind kind = Kind::stillness;
  std::uint64_t number = 0;
  /// Ranks of the job that have finalized and exited, to be marked on the board before it is read.
  std::vector<int> ended{};
  PictureRequest picture{};
};

enum class Order : std::uint8_t {
  release,  ///< Ranks that fail or get SIGTERM need not stay, now or later.
  dismiss,  ///< The root needs nothing more of a node that is over.
  condemn   ///< A rank is to end the job, for a deadlock.
};

/// For the standard error of a rank, from a root that has given up its own.
struct Printout {
  std::string lines;
};

/// For one of the collector's ranks, or for all that listen, now or later.
struct Fates {
  static constexpr int everybody = -1;

  int hearer = everybody;
  std::vector<Fate> fates;
};

/// The collector is to kill one of its ranks, or all.
struct Execution {
  static constexpr int everybody = -1;

  int rank = everybody;
  bool even_at_rest = false;
};

using ToCollector = std::variant<Question, Order, Printout, Fates, Execution>;

/// It differs between builds that could not understand each other.
std::uint64_t wire_version();

Bytes encode(const ToRoot& message);
Bytes encode(const ToCollector& message);
/// Each throws if the bytes are no such message.
ToRoot decode_for_root(std::span<const std::byte> bytes);
ToCollector decode_for_collector(std::span<const std::byte> bytes);

}  // namespace weft::mpirun
