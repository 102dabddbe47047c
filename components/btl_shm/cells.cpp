// Making cells, until the pool runs out.
#include "cells.hpp"

#include <weft/services/progress.h>

namespace weft::shm {

std::optional<Cell> Cells::make() {
  // Ranks that take turns on a CPU also share its caches.
  if (this == &pool_.none_ || pool_.made_ == Cell::per_stage || host->progress->crowded() != 0) {
    made_ = most_made;
    return std::nullopt;
  }
  ++made_;
  return Cell{pool_.made_++};
}

void Cells::map(const weft_shared& peers_stage) {
  if (this != &pool_.none_) {
    peers_stage_ = map_part(peers_stage, 0, sizeof(Stage));
  }
}

weft_shared CellPool::location() const {
  weft_shared location{};
  host->memory->locate(&stage_, sizeof stage_, &location);
  return location;
}

Cells& CellPool::shared_with(weft_process_name peer) {
  const weft_process_name self = host->peers->job()->self;
  return peer.job == self.job ? by_rank_.try_emplace(peer.rank, *this).first->second : none_;
}

}  // namespace weft::shm
