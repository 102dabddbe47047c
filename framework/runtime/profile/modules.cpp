// The loader's list of modules, and the compiler's unwinder.
#include "runtime/profile/modules.hpp"

#include <link.h>
#include <unwind.h>

#include <algorithm>
#include <span>

#include "system/abi_names.hpp"

namespace weft {
namespace {

using Segment = ElfW(Phdr);

std::string_view build_id_in(const Segment& notes, std::uintptr_t bias) {
  const auto aligned = [&](std::size_t size) {
    const std::size_t alignment = std::max<std::size_t>(notes.p_align, 4);
    return (size + alignment - 1) / alignment * alignment;
  };
  const auto* bytes = reinterpret_cast<const char*>(bias + notes.p_vaddr);
  for (std::size_t at = 0; at + sizeof(ElfW(Nhdr)) <= notes.p_memsz;) {
    const auto& note = *reinterpret_cast<const ElfW(Nhdr)*>(bytes + at);
    const std::size_t content = aligned(at + sizeof note + note.n_namesz);
    if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof ELF_NOTE_GNU) {
      return {bytes + content, note.n_descsz};
    }
    at = aligned(content + note.n_descsz);
  }
  return {};
}

struct ModuleSearch {
  static int visit(dl_phdr_info* info, std::size_t /*size*/, void* self) {
    auto& search = *static_cast<ModuleSearch*>(self);
    const std::span segments(info->dlpi_phdr, info->dlpi_phnum);
    if (std::ranges::none_of(segments, [&](const Segment& each) {
          return each.p_type == PT_LOAD &&
                 search.address - info->dlpi_addr - each.p_vaddr < each.p_memsz;
        })) {
      return 0;
    }
    LoadedModule module{.path = info->dlpi_name, .build_id = {}, .bias = info->dlpi_addr};
    for (const Segment& each : segments) {
      if (each.p_type == PT_NOTE && module.build_id.empty()) {
        module.build_id = build_id_in(each, module.bias);
      }
    }
    search.found = module;
    return 1;
  }

  std::uintptr_t address;
  std::optional<LoadedModule> found;
};

struct CallerSearch {
  static _Unwind_Reason_Code visit(_Unwind_Context* context, void* self) {
    auto& search = *static_cast<CallerSearch*>(self);
    const auto* address = reinterpret_cast<const void*>(_Unwind_GetIP(context));
    if (search.passed) {
      search.found = address;
      search.stack = reinterpret_cast<const void* const*>(_Unwind_GetCFA(context));
      return _URC_END_OF_STACK;
    }
    search.passed = address == search.wanted;
    return _URC_NO_REASON;
  }

  const void* wanted;
  bool passed = false;
  const void* found = nullptr;
  /// Where the stack of the function at `found` ends.
  const void* const* stack = nullptr;
};

}  // namespace

bool LoadedModule::is_adapter() const {
  const std::string_view name = base_name(path);
  return std::ranges::any_of(std::array{"libmpi.so", "libmpich", "libmpifort", "libmpicxx.so",
                                        "libmpi_cxx.so", "libmpi_mpifh.so", "libmpi_usempi"},
                             [&](const char* start) { return name.starts_with(start); });
}

bool LoadedModule::is_mpi4py() const {
  return std::string_view(path).find("/mpi4py/MPI.") != std::string_view::npos;
}

std::optional<LoadedModule> module_at(const void* address) {
  ModuleSearch search{reinterpret_cast<std::uintptr_t>(address), std::nullopt};
  dl_iterate_phdr(ModuleSearch::visit, &search);
  return search.found;
}

std::uint32_t count_unloads() {
  return dl_iterate_phdr([](dl_phdr_info* info, std::size_t,
                            void*) { return static_cast<int>(info->dlpi_subs) + 1; },
                         nullptr) -
         1;
}

/// It reads the frames of other functions, with the gaps that the sanitizer keeps in them.
[[gnu::no_sanitize_address]] std::optional<Caller> caller_beyond(const void* address,
                                                                 const void* frame) {
  CallerSearch search{address};
  _Unwind_Backtrace(CallerSearch::visit, &search);
  if (search.found == nullptr) {
    return std::nullopt;
  }
  for (const void* const* slot = search.stack - 1; slot >= frame; --slot) {
    if (*slot == search.found) {
      return Caller{search.found, slot};
    }
  }
  return Caller{search.found, nullptr};
}

}  // namespace weft
