// A registration is a keepsake of its memory. It ends once that has let go of it, and every
// transfer that borrowed it has too.
#include "p2p/transport/registrations.hpp"

#include <algorithm>
#include <unordered_set>
#include <weft/plugin.hpp>

#include "p2p/transport/transports.hpp"
#include "runtime/memory/lasting_memory.hpp"
#include "runtime/memory/shared_memory.hpp"
#include "support/immortal.hpp"
#include "support/text.hpp"

namespace weft {
namespace {

/// Registering takes pages that the program has never touched, so large memory goes piece by piece.
constexpr std::size_t piece_size = std::size_t{4} << 20U;
/// For one lasting memory. Spans may overlap, and each counts against `ulimit -l`.
constexpr std::size_t most_registrations = 256;

/// What a btl returns is looked up here before it is touched, since it may have ended.
Immortal<std::unordered_set<const weft_registration*>> live_registrations;

std::size_t offset_in(weft_run whole, weft_run part) {
  return reinterpret_cast<std::uintptr_t>(part.base) - reinterpret_cast<std::uintptr_t>(whole.base);
}

weft_run pieces_around(weft_run whole, weft_run part) {
  const std::size_t start = offset_in(whole, part);
  const std::size_t first = start / piece_size * piece_size;
  const std::size_t last = (start + part.size + piece_size - 1) / piece_size * piece_size;
  return {static_cast<std::byte*>(whole.base) + first, std::min(last, whole.size) - first};
}

/// One that the btl refused is kept too, so that it is not asked again.
class Registration final : public weft_registration, public Counted {
 public:
  Registration(const Transport& transport, weft_run span, int written)
      : weft_registration{span, nullptr},
        transport_(transport),
        written_(written != 0),
        refused_(transport.btl.register_memory(span, written, &handle) != WEFT_OK) {
    transport_.counts.registrations += refused_ ? 0 : 1;
  }
  ~Registration() override {
    live_registrations->erase(this);
    if (!refused_) {
      transport_.btl.deregister_memory(handle);
      ++transport_.counts.deregistrations;
    }
  }

  bool answers_for(const Transport& transport, weft_run part, int written) const {
    const std::size_t start = offset_in(memory, part);
    return &transport == &transport_ && start <= memory.size && part.size <= memory.size - start &&
           (written_ == (written != 0) || (written_ && !refused_));
  }

  const weft_registration* lend() const {
    if (refused_) {
      return nullptr;
    }
    ++loans_;
    retain();
    return this;
  }

  void take_back() const {
    if (loans_ == 0) {
      fail(WEFT_ERR_INTERN, "btl {} returned a registration more often than it borrowed it",
           transport_.name);
    }
    --loans_;
    release();
  }

 private:
  const Transport& transport_;
  bool written_;
  bool refused_;
  mutable std::int64_t loans_ = 0;
};

const weft_registration* borrow(const Transport& transport, LastingMemory& lasting, weft_run part,
                                int written) {
  for (const Ref<Counted>& keepsake : lasting.keepsakes) {
    const auto* kept = dynamic_cast<const Registration*>(keepsake.get());
    if (kept != nullptr && kept->answers_for(transport, part, written)) {
      const weft_registration* lent = kept->lend();
      transport.counts.reused_registrations += lent != nullptr ? 1 : 0;
      return lent;
    }
  }
  if (lasting.keepsakes.size() == most_registrations) {
    return nullptr;
  }
  const auto made = make_ref<Registration>(transport, pieces_around(lasting.whole, part), written);
  live_registrations->insert(made.get());
  lasting.keepsakes.emplace_back(made.get());
  return made->lend();
}

[[noreturn]] void fail_unknown_registration() {
  Names suspects;
  for (const auto& transport : open_btls()) {
    if (transport->counts.registrations != 0) {
      suspects.push_back(transport->name);
    }
  }
  fail(WEFT_ERR_INTERN, "{} returned a registration that has ended, or was never borrowed",
       suspects.empty() ? "a btl" : "btl " + joined(suspects, " or "));
}

}  // namespace

const weft_registration* borrow_registration(const weft_btl* table, weft_run memory,
                                             int written) noexcept {
  const auto btls = open_btls();
  const auto owner =
      std::ranges::find_if(btls, [&](const auto& each) { return each->own_table == table; });
  if (owner == btls.end() || (*owner)->btl.register_memory == nullptr || memory.size == 0) {
    return nullptr;
  }
  try {
    pledge_program_memory();
    LastingMemory* const lasting = find_lasting_memory(memory);
    return lasting != nullptr ? borrow(**owner, *lasting, memory, written) : nullptr;
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
}

void return_registration(const weft_registration* registration) noexcept {
  if (registration == nullptr) {
    return;
  }
  or_fatal([&] {
    if (!live_registrations->contains(registration)) {
      fail_unknown_registration();
    }
    static_cast<const Registration*>(registration)->take_back();
  });
}

}  // namespace weft
