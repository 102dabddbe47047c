// The areas of a window's memory: one on each rank, or in a dynamic window as many as are
// attached. A rank asks another about an area when it first needs it, and remembers the answer
// until the owner takes it back.
#pragma once

#include <map>
#include <weft/osc/local.hpp>

#include "partners.hpp"

namespace weft::osc_rdma {

struct Detach {
  void operator()(weft_access* access) const { host->remote->detach(access); }
};
using RemoteAccess = std::unique_ptr<weft_access, Detach>;

/// An area as an origin sees it. With no view and no access, only messages reach it.
struct Area {
  AreaFacts facts{};
  std::vector<std::byte> key;

  /// The rest is set at the first use, since a btl's callback is no place to call that btl from.
  bool opened = false;
  /// Whether this process can load and store it, `distance` away from where its owner does.
  bool viewed = false;
  std::uint64_t distance = 0;
  Mapping mapping;
  RemoteAccess access;
};

std::vector<weft_run> runs_of(const weft_buffer& buffer);

/// What holds only if every rank wants it.
struct Terms {
  /// Without it, other ranks are given no way to our memory but messages.
  bool direct;
  bool btl_atomics;
};

class Areas {
 public:
  Areas(const weft_osc_setup& setup, Partners& partners, Terms terms);

  void attach(weft_run memory);
  /// Waits until the ranks that know the area have forgotten it.
  void detach(weft_run memory);

  /// The area that holds the whole target, or null if it takes several. Fails with
  /// WEFT_ERR_RMA_RANGE if a byte lies in none. It may wait, and the answer lasts until the next.
  Area* find(const weft_osc_target& target) {
    Area* only = known_[target.rank].only;
    return only != nullptr ? only : search(target);
  }
  /// Of a window that is not dynamic. It may wait, and the area may be empty or not opened yet.
  Area& only_area_of(int rank);

  /// For the records of these kinds.
  void serve_look_up(int source, std::uint64_t address);
  void learn(int source, const Record& record, const std::byte* body);
  void forget(int source, std::uint64_t address) { known_[source].areas.erase(address); }

 private:
  struct Conceal {
    void operator()(weft_exposure* exposure) const { host->remote->conceal(exposure); }
  };
  struct OwnArea {
    std::unique_ptr<weft_exposure, Conceal> exposure;
    std::vector<int> known_to;
  };
  /// What we know of one rank's memory.
  struct Known {
    /// By address.
    std::map<std::uint64_t, Area> areas;
    /// Unless the window is dynamic: its one area, once that has been opened.
    Area* only = nullptr;
  };

  void look_up(int rank, std::uint64_t address);
  /// The area may not be opened yet, and null means that there is none.
  Area* holding(int rank, std::uint64_t address);
  Area* search(const weft_osc_target& target);
  void add_own(const AreaFacts& facts, weft_run exposed);
  void open(int rank, Area& area) const;
  void require_every_run(const weft_osc_target& target);

  weft_communicator* communicator_;
  int self_;
  Partners& partners_;
  bool direct_;
  bool dynamic_;
  /// An empty part of a window exposes this, so that BtlAtomics can try the way to any rank.
  std::uint64_t stand_in_ = 0;
  /// By address.
  std::map<std::uint64_t, OwnArea> own_;
  /// It includes our own.
  ByRank<Known> known_;
};

}  // namespace weft::osc_rdma
