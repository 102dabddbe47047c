// Choosing the aggregators, and dealing the blocks to them.
#include "domains.hpp"

#include <weft/services/communicators.h>

#include <weft/plugin.hpp>

namespace weft::posix {
namespace {

/// Each node's first rank, then each one's second, and so on. `count` is at most the ranks.
std::vector<int> spread_over_nodes(const weft_communicator* communicator, std::int64_t count) {
  const weft_communicator_services& services = *host->communicators;
  const int nodes = services.nodes(communicator);
  std::vector<int> ranks;
  ranks.reserve(count);
  for (int on_node = 0; std::ssize(ranks) < count; ++on_node) {
    for (int node = 0; node < nodes && std::ssize(ranks) < count; ++node) {
      if (on_node < services.ranks_on_node(communicator, node)) {
        ranks.push_back(services.rank_at(communicator, node, on_node));
      }
    }
  }
  return ranks;
}

}  // namespace

// With fewer aggregators than targets, the period keeps each to the same targets.
Domains::Domains(weft_communicator* communicator, const Settings& settings, Span whole)
    : ranks_(spread_over_nodes(communicator, settings.aggregators)),
      whole_(whole),
      block_(settings.block()),
      window_(std::min(settings.window, block_)),
      period_(block_ == settings.storage.unit
                  ? std::max(settings.aggregators, settings.storage.targets)
                  : settings.aggregators) {}

int Domains::aggregator_at(std::int64_t offset) const {
  return static_cast<int>(offset / block_ % period_ % count());
}

std::int64_t Domains::next_of(int aggregator, std::int64_t offset) const {
  const std::int64_t block = offset / block_;
  const std::int64_t place = block % period_;
  std::int64_t distance = (aggregator - place % count() + count()) % count();
  if (place + distance >= period_) {
    distance = period_ - place + aggregator;
  }
  return std::max(offset, (block + distance) * block_);
}

Span Domains::window_at(std::int64_t offset) const {
  const std::int64_t in_block = offset % block_;
  const std::int64_t begin = offset - in_block % window_;
  return {std::max(begin, whole_.begin),
          std::min({begin + window_, offset - in_block + block_, whole_.end})};
}

std::int64_t Domains::longest_window() const {
  return std::min(window_, whole_.end - whole_.begin);
}

}  // namespace weft::posix
