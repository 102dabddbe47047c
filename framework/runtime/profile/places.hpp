// From the address to which a call returns, to its place in the ledger: the line of the program
// that made it, however many adapters lie between.
#pragma once

#include <string_view>

#include "observe/ledger.hpp"
#include "runtime/profile/bounded_map.hpp"

namespace weft {

/// As much as there is room for. Equal texts are kept once.
Ledger::Text add_text(Ledger& ledger, std::string_view text);

/// Zeros are a valid start. The gate guards it.
class Places {
 public:
  struct Site {
    enum class Kind : std::uint8_t { program, library, adapter, mpi4py };

    Kind kind;
    /// In an adapter: how many words up the stack its own caller's address lies, or `varies`.
    std::int32_t step;
    /// Otherwise: its place, which holds unless a library has been unloaded since `unloads` were.
    std::uint32_t place;
    std::uint32_t unloads;
  };

  /// The first that is no adapter's. The call returns to `caller`, and its binding's frame starts
  /// at `frame`. Only if the thread `has_paused` since its last call can a library have changed.
  [[gnu::no_sanitize_address]] const Site& site_of(Ledger& ledger, const char* call,
                                                   const void* caller, const void* frame,
                                                   bool has_paused) {
    const auto* stack = static_cast<const void* const*>(frame);
    const Site* site = sites_.find({call, caller});
    while (site != nullptr && site->kind == Site::Kind::adapter && site->step != varies) {
      stack += site->step;
      site = sites_.find({call, *stack});
    }
    may_have_unloads_ |= has_paused;
    if (may_have_unloads_ && (site == nullptr || site->kind != Site::Kind::program)) {
      look_for_unloads();
    }
    return site != nullptr && is_current(*site) ? *site
                                                : unwind_to_site(ledger, call, caller, frame);
  }

  /// For a call from mpi4py, whose place is `otherwise`. It lets other threads in.
  std::uint32_t place_in_python(Ledger& ledger, const char* call, std::uint32_t otherwise);

 private:
  static constexpr std::int32_t varies = -1;

  struct Key {
    std::uint64_t hash() const {
      return reinterpret_cast<std::uintptr_t>(call) * 4099 +
             reinterpret_cast<std::uintptr_t>(code) + line;
    }
    bool operator==(const Key&) const = default;

    const char* call;
    const void* code;
    int line = 0;
  };

  bool is_current(const Site& site) const {
    return site.kind != Site::Kind::adapter && site.unloads == unloads_;
  }
  bool is_full(const Ledger& ledger) const {
    return std::min<std::size_t>(sites_.room(), ledger.places.room()) <= Ledger::functions;
  }
  /// Another library may come to lie where one was unloaded. Looking takes as long as a quick call.
  void look_for_unloads();
  const Site& no_site(Ledger& ledger, const char* call);
  [[gnu::cold]] const Site& unwind_to_site(Ledger& ledger, const char* call, const void* caller,
                                           const void* frame);

  std::uint32_t unloads_;
  bool may_have_unloads_;
  BoundedMap<Key, Site, Ledger::most_places> sites_;
};

}  // namespace weft
