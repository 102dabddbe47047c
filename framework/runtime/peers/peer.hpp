// A process as seen from here: its name, the record that says how to reach it, and its connection.
#pragma once

#include <weft/services/memory.h>
#include <weft/services/peers.h>
#include <weft/services/progress.h>

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "observe/records.hpp"
#include "observe/traffic.hpp"
#include "support/immortal.hpp"
#include "support/ref.hpp"
#include "system/secret_socket.hpp"

struct weft_peer {};

namespace weft {

inline bool same_process(weft_process_name left, weft_process_name right) {
  return left.job == right.job && left.rank == right.rank;
}

/// An order on which all processes agree.
inline bool precedes(weft_process_name left, weft_process_name right) {
  return left.job != right.job ? left.job < right.job : left.rank < right.rank;
}

/// All that a process tells others about itself. It comes through PMIx or in band.
struct Record {
  struct Address {
    std::string btl;
    int priority = 0;
    std::vector<std::byte> bytes;
  };

  std::uint64_t node = 0;
  std::uint64_t machine = 0;
  std::uint64_t view = 0;
  std::uint64_t collectives = 0;  ///< The `supply_of` coll components.
  bool checks = false;            ///< Whether `mpi_check` is on.
  std::string host_name;
  weft_shared doorbell{};
  SocketAddress lender{};
  std::vector<std::uint64_t> warnings;  ///< See `held_warnings`.
  std::vector<Address> addresses;

  std::vector<std::byte> encode() const;
  /// Throws if the bytes are not a whole record.
  static Record decode(std::span<const std::byte> bytes);
};

class Peer : public weft_peer, public Counted {
 public:
  /// What the message layer keeps for a peer.
  class Connection {
   public:
    virtual ~Connection() = default;
    Traffic& traffic() { return traffic_; }

   protected:
    Traffic traffic_;
  };

  explicit Peer(weft_process_name name) : name_(name) {}
  ~Peer() override;

  /// The one Peer of that name, made on first mention. Those of our own job last for ever.
  static Ref<Peer> find(weft_process_name name);
  static Peer& self();
  /// Null unless it is a process of our job, or one whose record we have.
  static Ref<Peer> owner_of(std::uint64_t segment);
  /// The jobs, apart from ours, of which some process is known.
  static std::vector<std::uint64_t> other_jobs();
  /// Leaves out other jobs from which we have parted and ranks that have ended, so that over all
  /// ranks the frames balance.
  static Traffic traffic_with_all();

  weft_process_name name() const { return name_; }
  /// "rank 3", or "rank 0 of job 5f3a9c01".
  std::string describe() const;
  ProcessRecord as_record() const;
  /// Whether it has finalized and exited. False where the launcher does not say.
  bool has_ended() const;
  void mark_ended() { has_ended_ = true; }

  /// A peer of our own job is looked up on first use; any other must have been given its record.
  const Record& record();
  void set_record(Record record);
  std::uint64_t node();
  bool on_this_node() { return node() == self().node(); }
  /// Being on this node is not enough: see `shares_memory_with`.
  bool shares_memory();
  /// Maps the doorbell of a peer on this node.
  weft_doorbell& doorbell();

  /// Groups count themselves here. When the last one goes, the connection to another job's process
  /// is closed, even while a transport still refers to the peer.
  void join_group() { ++groups_; }
  void leave_group();

  /// Notes that nothing more will come from this process, which ends every wait that depends on it.
  /// `reason` is the whole message of their error. The first one stays.
  void mark_failed(std::string reason);
  /// That reason, or null.
  const std::string* failure() const { return failure_.get(); }

  std::unique_ptr<Connection> connection;
  /// Whether it has been sent our foreword, or needs none.
  bool knows_foreword = false;

 private:
  weft_process_name name_;
  std::unique_ptr<Record> record_;
  std::optional<bool> shares_memory_;
  bool has_ended_ = false;
  weft_doorbell* doorbell_ = nullptr;
  std::int64_t groups_ = 0;
  std::unique_ptr<const std::string> failure_;
};

/// The peers that are marked as failed, in that order, but for those marked as ended before.
class FailedPeers {
 public:
  bool any() const { return !peers_.empty(); }
  std::span<const Ref<Peer>> all() const { return peers_; }

 private:
  friend Peer;

  std::vector<Ref<Peer>> peers_;
};

inline constinit Immortal<FailedPeers> failed_peers;

/// Makes these bytes this process's record, and shares them as `share_record` does.
void exchange_records(std::span<const std::byte> own);
/// For this process's record.
weft_shared own_doorbell_location();

extern const weft_peer_services peer_services;

}  // namespace weft
