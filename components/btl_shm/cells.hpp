// Cells are buffers that travel between two processes: whoever has read one owns it, and sends its
// own next data in it. The cache lines have just come to that core, so it writes them without
// asking the other, which saves a quarter of an exchange between distant cores.
//
// Nothing is ever given back. A side that has no cell uses its ring or its stage.
#pragma once

#include <weft/services/peers.h>

#include <map>
#include <optional>
#include <vector>

#include "mapping.hpp"
#include "stage.hpp"

namespace weft::shm {

class CellPool;

/// The cells that this process owns of those that it shares with one peer.
class Cells {
 public:
  explicit Cells(CellPool& pool) : pool_(pool) {}

  /// The one that was read last, as caches are likeliest to hold it.
  std::optional<Cell> take() {
    if (owned_.empty()) {
      return made_ < earned_ ? make() : std::nullopt;
    }
    const Cell cell = owned_.back();
    owned_.pop_back();
    return cell;
  }
  void keep(Cell cell) { owned_.push_back(cell); }

  /// Data has come without a cell. Only then is one made, as one-way traffic gains nothing by it.
  void earn() { earned_ = std::min(earned_ + 1, most_made); }

  /// Call it before `memory_of` a cell that the peer has sent.
  void meet(const weft_shared& peers_stage) {
    if (!peers_stage_) [[unlikely]] {
      map(peers_stage);
    }
  }
  std::byte* memory_of(Cell cell) const;

 private:
  static constexpr int most_made = 24;

  std::optional<Cell> make();
  void map(const weft_shared& peers_stage);

  CellPool& pool_;
  std::vector<Cell> owned_;
  int made_ = 0;
  int earned_ = 0;
  Mapping peers_stage_;
};

/// This process's cells, and whom it shares them with. That outlasts connections.
class CellPool {
 public:
  explicit CellPool(Stage& stage) : stage_(stage) {}

  weft_shared location() const;
  Cells& shared_with(weft_process_name peer);

 private:
  friend class Cells;

  Stage& stage_;
  std::uint16_t made_ = 0;
  std::map<std::uint64_t, Cells> by_rank_;
  /// For the processes of other jobs, which come and go. It never gets a cell.
  Cells none_{*this};
};

inline std::byte* Cells::memory_of(Cell cell) const {
  Stage& stage = cell.is_own() ? pool_.stage_ : *static_cast<Stage*>(peers_stage_.get());
  return stage.cells[cell.number % Cell::per_stage].data();
}

}  // namespace weft::shm
