// Telling other ranks about our areas, and finding the best way to theirs.
#include "areas.hpp"

#include <weft/osc/shared_locks.hpp>

namespace weft::osc_rdma {
namespace {

Area* area_holding(std::map<std::uint64_t, Area>& areas, std::uint64_t address) {
  const auto after = areas.upper_bound(address);
  if (after == areas.begin()) {
    return nullptr;
  }
  Area& area = std::prev(after)->second;
  return address - area.facts.address < area.facts.size ? &area : nullptr;
}

std::uint64_t end_of(const Area& area) {
  return area.facts.address + area.facts.size;
}

}  // namespace

std::vector<weft_run> runs_of(const weft_buffer& buffer) {
  std::vector<weft_run> runs;
  runs.reserve(host->data->count_runs(&buffer));
  const auto keep = [](void* context, weft_run run) {
    static_cast<std::vector<weft_run>*>(context)->push_back(run);
    return 1;
  };
  host->data->visit_runs(&buffer, keep, &runs);
  return runs;
}

Areas::Areas(const weft_osc_setup& setup, Partners& partners, Terms terms)
    : communicator_(setup.communicator),
      self_(host->communicators->rank(communicator_)),
      partners_(partners),
      direct_(terms.direct),
      dynamic_(setup.dynamic != 0),
      known_(communicator_) {
  if (!dynamic_) {
    add_own(setup.own, setup.own.size == 0 && terms.btl_atomics
                           ? weft_run{&stand_in_, sizeof stand_in_}
                           : weft_run{displaced(nullptr, setup.own.address), setup.own.size});
  }
}

void Areas::attach(weft_run memory) {
  AreaFacts facts{reinterpret_cast<std::uintptr_t>(memory.base), memory.size};
  facts.shareable = host->memory->locate(memory.base, memory.size, &facts.shared);
  add_own(facts, memory);
}

/// Memory that no btl will expose is still served by messages.
void Areas::add_own(const AreaFacts& facts, weft_run exposed) {
  OwnArea& own = own_[facts.address];
  Area& area = known_[self_].areas[facts.address];
  area.facts = facts;
  area.opened = true;
  area.viewed = true;
  weft_exposure* exposure = nullptr;
  weft_run key{};
  if (direct_ && exposed.size != 0 && host->communicators->ranks(communicator_) > 1 &&
      host->remote->expose(exposed, &exposure, &key) == WEFT_OK) {
    own.exposure.reset(exposure);
    area.key.assign(displaced(key.base, 0), displaced(key.base, key.size));
  }
}

void Areas::detach(weft_run memory) {
  const auto address = reinterpret_cast<std::uintptr_t>(memory.base);
  known_[self_].areas.erase(address);
  const auto own = own_.extract(address);
  for (const int rank : own.mapped().known_to) {
    // A rank that was not told would go on to use the memory, which is the program's again.
    or_fatal([&] { partners_[rank].start_flush_with({.kind = Kind::forget, .address = address}); });
  }
  for (const int rank : own.mapped().known_to) {
    Partner& partner = partners_[rank];
    partner.finish_flush();
    if (partner.is_lost()) {
      partner.finish_serving();
    }
  }
}

void Areas::serve_look_up(int source, std::uint64_t address) {
  Outbox& outbox = partners_[source].outbox;
  const Area* area = dynamic_ ? holding(self_, address) : &only_area_of(self_);
  if (area == nullptr) {
    outbox.add({Kind::area}, Departure::later);
    return;
  }
  own_[area->facts.address].known_to.push_back(source);
  const std::size_t key_size =
      sizeof(AreaFacts) + area->key.size() <= outbox.largest_piece() ? area->key.size() : 0;
  Record record{Kind::area};
  record.size = sizeof(AreaFacts) + key_size;
  outbox.write(record, Departure::later, [&](std::byte* body) {
    new (body) AreaFacts(area->facts);
    std::copy_n(area->key.data(), key_size, body + sizeof(AreaFacts));
  });
}

void Areas::learn(int source, const Record& record, const std::byte* body) {
  if (record.size != 0) {
    const auto& facts = *reinterpret_cast<const AreaFacts*>(body);
    // Two threads may have asked for the same area.
    if (const auto [entry, added] = known_[source].areas.try_emplace(facts.address); added) {
      entry->second.facts = facts;
      entry->second.key.assign(body + sizeof facts, body + record.size);
    }
  }
  partners_[source].take_answer(nullptr, 0);
}

void Areas::open(int rank, Area& area) const {
  std::vector<std::byte>& key = area.key;
  if (direct_ && area.facts.shareable != 0 && on_this_node(communicator_, rank)) {
    area.mapping = try_map(area.facts.shared, area.facts.size);
  }
  weft_access* access = nullptr;
  if (area.mapping) {
    area.viewed = true;
    area.distance = reinterpret_cast<std::uintptr_t>(area.mapping.get()) - area.facts.address;
  } else if (!key.empty() && host->remote->attach(host->communicators->peer(communicator_, rank),
                                                  {key.data(), key.size()}, &access) == WEFT_OK) {
    area.access.reset(access);
  }
  area.opened = true;
}

void Areas::look_up(int rank, std::uint64_t address) {
  partners_[rank].ask({.kind = Kind::look_up, .address = address},
                      "the target of a one-sided operation to describe its memory");
}

Area& Areas::only_area_of(int rank) {
  if (known_[rank].areas.empty()) {
    look_up(rank, 0);
  }
  return known_[rank].areas.begin()->second;
}

Area* Areas::holding(int rank, std::uint64_t address) {
  Area* area = area_holding(known_[rank].areas, address);
  if (area == nullptr && rank != self_) [[unlikely]] {
    look_up(rank, address);
    area = area_holding(known_[rank].areas, address);
  }
  return area;
}

[[gnu::noinline]] Area* Areas::search(const weft_osc_target& target) {
  const Bounds bounds = bounds_of(target.buffer);
  Area* area = holding(target.rank, bounds.low);
  if (area == nullptr || static_cast<std::uint64_t>(bounds.high) > end_of(*area)) [[unlikely]] {
    require_every_run(target);
    return nullptr;
  }
  if (!area->opened) [[unlikely]] {
    open(target.rank, *area);
  }
  if (!dynamic_) {
    known_[target.rank].only = area;
  }
  return area;
}

/// A datatype may skip from one area to another, and a run may cross areas that adjoin.
void Areas::require_every_run(const weft_osc_target& target) {
  for (const weft_run run : runs_of(target.buffer)) {
    const auto start = reinterpret_cast<std::uintptr_t>(run.base);
    for (std::uint64_t address = start; address - start < run.size;) {
      const Area* area = holding(target.rank, address);
      if (area == nullptr) {
        fail(WEFT_ERR_RMA_RANGE, "rank {} has no memory attached to the window at {:#x}",
             target.rank, address);
      }
      address = end_of(*area);
    }
  }
}

}  // namespace weft::osc_rdma
