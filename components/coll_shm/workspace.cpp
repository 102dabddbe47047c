// Opening a workspace, and finding the lane for a request.
#include "workspace.hpp"

#include <weft/services/communicators.h>
#include <weft/services/peers.h>

#include <weft/agreement.hpp>

#include "collectives.hpp"
#include "tuning.hpp"

namespace weft::shm {
namespace {

std::vector<weft_doorbell*> find_doorbells(weft_communicator* communicator) {
  std::vector<weft_doorbell*> doorbells;
  for (int other = 0; other < host->communicators->ranks(communicator); ++other) {
    if (other != host->communicators->rank(communicator)) {
      check(host->peers->doorbell(host->communicators->peer(communicator, other),
                                  &doorbells.emplace_back()));
    }
  }
  return doorbells;
}

/// Collective. Ranks that share CPUs get none: each of its steps would wait for the scheduler.
std::unique_ptr<Tree> plant_tree(weft_communicator* communicator, bool crowded) {
  const int ranks = host->communicators->ranks(communicator);
  constexpr int many = 16;
  if (tuning.tree == TreeUse::automatic ? crowded || ranks < many
                                        : tuning.tree == TreeUse::never || ranks == 2) {
    return nullptr;
  }
  Domains mine{-1, -1, -1};
  if (const weft_binding* binding = nullptr; host->peers->binding(&binding) == WEFT_OK) {
    mine = {binding->package, binding->numa_domain, binding->l3_cache};
  }
  return std::make_unique<Tree>(gather_from_all(communicator, mine),
                                host->communicators->rank(communicator),
                                static_cast<int>(tuning.tree_fan));
}

/// Five lanes have it, so it is less for many ranks.
Count piece_size_of_requests(int ranks) {
  return tuning.piece_size / (ranks <= 8 ? 2 : 4);
}

/// Where the lane of a queue starts.
Count offset_of_queue(int ranks, std::size_t index) {
  return Lane::footprint(ranks, tuning.piece_size) +
         Lane::footprint_of_trade(ranks, tuning.piece_size) +
         static_cast<Count>(index) * Lane::footprint(ranks, piece_size_of_requests(ranks));
}

}  // namespace

std::unique_ptr<Workspace> Workspace::open(weft_communicator* communicator, std::uint64_t plans) {
  static_assert(persistent_lanes * sizeof(Tenancy) <= CommonMemory::cleared_size);
  // Once the ranks have agreed on a workspace, none may be left without it while calls go on.
  std::vector<weft_doorbell*> doorbells;
  const bool reached = guarded([&] { doorbells = find_doorbells(communicator); }) == WEFT_OK;
  const int ranks = host->communicators->ranks(communicator);
  auto common = CommonMemory::share(communicator, offset_of_queue(ranks, persistent_lanes + 1),
                                    reached, plans);
  if (!common) {
    return nullptr;
  }
  try {
    std::unique_ptr<Tree> tree = plant_tree(communicator, common->crowded());
    return std::make_unique<Workspace>(communicator, std::move(common), std::move(doorbells),
                                       std::move(tree));
  } catch (const std::exception&) {
    if (host->communicators->interruption(communicator) == WEFT_OK) {
      or_fatal([] { throw; });
    }
    throw;
  }
}

Workspace::Workspace(weft_communicator* communicator, std::unique_ptr<CommonMemory> common,
                     std::vector<weft_doorbell*> doorbells, std::unique_ptr<Tree> tree)
    : common_(std::move(common)),
      doorbells_(std::move(doorbells)),
      tree_(std::move(tree)),
      blocking_(
          {communicator, host->communicators->rank(communicator),
           host->communicators->ranks(communicator), common_->crowded(), doorbells_, tree_.get()},
          common_->start(), tuning.piece_size, common_->first_round()) {
  blocking_.start_trading();
}

Workspace::~Workspace() {
  RoundNumber next = blocking_.next();
  for (const std::unique_ptr<Queue>& used : queues_) {
    next = std::max(next, used ? used->lane().next() : 0);
  }
  common_->note_rounds_before(next);
}

Queue& Workspace::queue(std::size_t index) {
  if (!queues_[index]) {
    queues_[index] = std::make_unique<Queue>(
        blocking_, common_->start() + offset_of_queue(blocking_.ranks, index),
        piece_size_of_requests(blocking_.ranks), common_->first_round());
  }
  return *queues_[index];
}

/// The first rank to make a persistent call decides for all: it gets its lane if every rank has
/// discarded the plans before it there. That stands until every rank has discarded this one too.
bool Workspace::claim(Tenancy& tenancy, std::uint64_t tenants) {
  const std::uint32_t call = ++persistent_calls_;
  std::uint64_t calls = tenancy.calls.load();
  while (calls >> 32U < call) {
    const bool vacant = tenancy.departures.load() == tenants * blocking_.ranks;
    const std::uint32_t holder = vacant ? call : static_cast<std::uint32_t>(calls);
    if (tenancy.calls.compare_exchange_weak(calls, std::uint64_t{call} << 32U | holder)) {
      return vacant;
    }
  }
  return static_cast<std::uint32_t>(calls) == call;
}

std::unique_ptr<Plan> Workspace::plan(const weft_coll_call& call, bool persistent) {
  // If the memory came between two ranks' starts of one call, they could not tell which to serve.
  if (!common_->plans_in_step() || (persistent && persistent_calls_ == UINT32_MAX)) {
    return nullptr;
  }
  const std::size_t index = persistent ? persistent_calls_ % persistent_lanes : persistent_lanes;
  Queue& chosen = queue(index);
  if (!can_plan(chosen.lane(), call)) {
    return nullptr;
  }
  // A call that fails here has no number, so it can be made again.
  std::unique_ptr<Plan> made = make_plan(chosen.lane(), call);
  made->queue = &chosen;
  if (persistent) {
    Tenancy& tenancy = static_cast<Tenancy*>(common_->cleared())[index];
    if (!claim(tenancy, tenants_[index])) {
      return nullptr;
    }
    ++tenants_[index];
    made->departures = &tenancy.departures;
  }
  return made;
}

}  // namespace weft::shm
