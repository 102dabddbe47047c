// Meeting a call site for the first time. The stack is unwound then, and what that shows of each
// adapter's frame lets later calls step over it. Should a frame's size vary, the step finds no
// known site, and so leads here again.
#include "runtime/profile/places.hpp"

#include <unistd.h>

#include <climits>
#include <cstdlib>

#include "runtime/profile/modules.hpp"
#include "runtime/profile/python.hpp"
#include "runtime/progress/gate.hpp"

namespace weft {
namespace {

Ledger::Text add_path(Ledger& ledger, const LoadedModule& module) {
  std::array<char, PATH_MAX> whole{};
  if (*module.path == '\0') {
    const ssize_t size = readlink("/proc/self/exe", whole.data(), whole.size());
    return add_text(ledger, {whole.data(), static_cast<std::size_t>(std::max<ssize_t>(size, 0))});
  }
  return add_text(ledger,
                  realpath(module.path, whole.data()) != nullptr ? whole.data() : module.path);
}

Ledger::Place place_in(Ledger& ledger, const std::optional<LoadedModule>& module, const char* call,
                       const void* caller) {
  Ledger::Place place{.call = std::string_view(call)};
  if (module) {
    place.module = add_path(ledger, *module);
    place.build_id = add_text(ledger, module->build_id);
    // The address after a call may belong to the next line.
    place.offset = reinterpret_cast<std::uintptr_t>(caller) - 1 - module->bias;
  }
  return place;
}

Places::Site::Kind kind_of(const std::optional<LoadedModule>& module) {
  using Kind = Places::Site::Kind;
  if (module && *module->path == '\0') {
    return Kind::program;
  }
  return module && module->is_mpi4py() ? Kind::mpi4py : Kind::library;
}

bool is_same_code(const Ledger::Place& one, const Ledger::Place& other) {
  return one.module == other.module && one.build_id == other.build_id && one.offset == other.offset;
}

}  // namespace

void Places::look_for_unloads() {
  unloads_ = count_unloads();
  may_have_unloads_ = false;
}

Ledger::Text add_text(Ledger& ledger, std::string_view text) {
  const std::span<const char> known = ledger.text.all();
  if (const std::size_t at = std::string_view(known.data(), known.size()).find(text);
      at != std::string_view::npos) {
    return {static_cast<std::uint32_t>(at), static_cast<std::uint32_t>(text.size())};
  }
  text = text.substr(0, ledger.text.room());
  return {ledger.text.add(text), static_cast<std::uint32_t>(text.size())};
}

const Places::Site& Places::no_site(Ledger& ledger, const char* call) {
  const Key key{call, nullptr};
  const Site* known = sites_.find(key);
  return known != nullptr
             ? *known
             : sites_.add(key, {.place = ledger.places.add({.call = std::string_view(call)})});
}

const Places::Site& Places::unwind_to_site(Ledger& ledger, const char* call, const void* caller,
                                           const void* frame) {
  const auto* stack = static_cast<const void* const*>(frame);
  while (!is_full(ledger)) {
    Site* known = sites_.find({call, caller});
    if (known != nullptr && is_current(*known)) {
      return *known;
    }
    const std::optional<LoadedModule> module = module_at(caller);
    const std::optional<Caller> next =
        module && module->is_adapter() ? caller_beyond(caller, stack) : std::nullopt;
    if (!next) {
      const Ledger::Place place = place_in(ledger, module, call, caller);
      const bool stays = known != nullptr && known->kind != Site::Kind::adapter &&
                         is_same_code(ledger.places[known->place], place);
      const Site site{.kind = kind_of(module),
                      .place = stays ? known->place : ledger.places.add(place),
                      .unloads = unloads_};
      return known != nullptr ? *known = site : sites_.add({call, caller}, site);
    }
    const auto step =
        next->slot != nullptr ? static_cast<std::int32_t>(next->slot - stack) : varies;
    if (known == nullptr) {
      sites_.add({call, caller}, {.kind = Site::Kind::adapter, .step = step});
    } else if (known->step != step) {
      known->step = varies;
    }
    caller = next->address;
    stack = next->slot != nullptr ? next->slot : stack;
  }
  return no_site(ledger, call);
}

/// The gate and Python's lock are never taken together: a reduction in Python may need the second
/// while its thread has the first.
std::uint32_t Places::place_in_python(Ledger& ledger, const char* call, std::uint32_t otherwise) {
  std::optional<PythonLine> line;
  {
    const Outside outside;
    line = PythonLock().current_line();
  }
  if (!line) {
    return otherwise;
  }
  const Key key{call, line->code, line->line};
  PythonNames names;
  if (sites_.find(key) == nullptr && !is_full(ledger)) {
    const Outside outside;
    const PythonLock lock;
    names = PythonLock::names_of(*line);
  }
  if (const Site* known = sites_.find(key)) {
    return known->place;
  }
  if (is_full(ledger)) {
    return otherwise;
  }
  const Ledger::Place place{.call = std::string_view(call),
                            .file = add_text(ledger, names.file),
                            .function = add_text(ledger, names.function),
                            .line = line->line};
  return sites_.add(key, {.place = ledger.places.add(place)}).place;
}

}  // namespace weft
