// Adding up the libraries' thread-local storage, and starting again when it does not fit.
#include "redirect/restarts.hpp"

#include "redirect/choice.hpp"
#include "redirect/process.hpp"
#include "system/dynamic_section.hpp"

namespace weft::redirect {
namespace {

constexpr std::string_view tunables_variable = "GLIBC_TUNABLES";
constexpr std::string_view spare_tunable = "glibc.rtld.optional_static_tls=";
/// Starts what a restart adds to the tunables. glibc ignores names that it does not know.
constexpr std::string_view reserved_tunable = "weft.reserved=";

/// glibc's own spare, which is enough for libc, libstdc++ and libgomp.
constexpr std::size_t usual_spare = 512;
/// For the libraries that are yet to come, so that one restart is enough.
constexpr std::size_t margin = 2048;
/// Under valgrind the need is not known in time. Each thread's stack loses this much.
constexpr std::size_t spare_under_valgrind = 65536;
/// A block that is sized early has no stricter alignment.
constexpr std::size_t block_alignment = 64;

std::size_t all_bytes = 0;
std::size_t fixed_bytes = 0;
bool malloc_is_found = false;
bool redirect_must_go = false;

/// The library's segment of thread-local storage, or null.
const ElfW(Phdr) * storage_of(const link_map& library) {
  // Unless it was linked for an address of its own, a library starts with its header.
  const auto* header = reinterpret_cast<const ElfW(Ehdr)*>(library.l_addr);
  if (!is_mapped(header) ||
      std::string_view(reinterpret_cast<const char*>(header), SELFMAG) != ELFMAG ||
      header->e_phoff != sizeof *header) {
    return nullptr;
  }
  for (const auto& segment :
       std::span(reinterpret_cast<const ElfW(Phdr)*>(header + 1), header->e_phnum)) {
    if (segment.p_type == PT_TLS) {
      return &segment;
    }
  }
  return nullptr;
}

bool asks_for_fixed_place(const DynamicSection& section) {
  return (section.value(DT_FLAGS) & DF_STATIC_TLS) != 0;
}

/// A program reaches a library's variables at a fixed place.
bool exports_storage(const DynamicSection& section) {
  return std::ranges::any_of(section.symbols(), [](const DynamicSection::Symbol& symbol) {
    return ELF64_ST_TYPE(symbol.st_info) == STT_TLS && symbol.st_shndx != SHN_UNDEF;
  });
}

/// The last value that the tunables give to a name, which ends with its "=".
std::size_t tunable(std::string_view name, std::size_t otherwise) {
  std::string_view text = text_of(tunables_variable);
  const std::size_t place = text.rfind(name);
  if (place == std::string_view::npos) {
    return otherwise;
  }
  text.remove_prefix(place + name.size());
  const bool is_hexadecimal = text.starts_with("0x");
  text.remove_prefix(is_hexadecimal ? 2 : 0);
  std::size_t number = 0;
  for (const char digit : take_item(text)) {
    number = number * (is_hexadecimal ? 16 : 10) +
             (digit <= '9' ? digit - '0' : (digit | ' ') - 'a' + 10);
  }
  return number;
}

/// Puts the environment back as the first start had it.
void forget_restart() {
  const std::size_t added = text_of(tunables_variable).find(reserved_tunable);
  if (added == 0) {
    remove_variables([](std::string_view name) { return name == tunables_variable; });
  } else if (added != std::string_view::npos) {
    variable(tunables_variable)[added - 1] = '\0';
  }
}

void restart_with_room(std::size_t bytes) {
  static constinit Path reserved;
  reserved.assign({decimal(bytes)});
  forget_restart();
  restart_with(
      {{tunables_variable, "=", text_of(tunables_variable),
        variable(tunables_variable) != nullptr ? ":" : "", reserved_tunable, reserved.view(), ":",
        spare_tunable, decimal(tunable(spare_tunable, usual_spare) + bytes)}});
}

void restart_without_redirect() {
  static constinit Path folders;
  static constinit Path so_far;
  for (const Abi* abi : adapted_abis) {
    if (is_chosen(*abi)) {
      so_far.assign({folders.view(), folders.view().empty() ? "" : ":"});
      folders.assign({so_far.view(), installation(), abi->folder});
    }
  }
  forget_restart();
  remove_items("LD_AUDIT", redirect_ending);
  // An empty item would stand for the working directory.
  const std::string_view others = text_of("LD_LIBRARY_PATH");
  const std::string_view preloaded = text_of("LD_PRELOAD");
  const std::string_view needed = library_to_preload();
  restart_with({{"LD_LIBRARY_PATH=", folders.view(),
                 folders.view().empty() || others.empty() ? "" : ":", others},
                needed.empty()
                    ? Pieces()
                    : Pieces{"LD_PRELOAD=", preloaded, preloaded.empty() ? "" : ":", needed}});
}

}  // namespace

void make_room_for(const link_map& library) {
  const DynamicSection section(library);
  const bool is_program = library.l_prev == nullptr;
  if (!malloc_is_found && library.l_addr != loader_address() && section.defines("malloc")) {
    malloc_is_found = true;
    // Run as a program, for its version, libc fails an assertion of the loader's.
    const bool is_libc = section.text(DT_SONAME) == "libc.so.6";
    if (is_program && is_libc) {
      restart_without_redirect();
    }
    redirect_must_go = !is_program && !is_libc && !asks_for_fixed_place(section);
  }

  const ElfW(Phdr)* storage = is_program ? nullptr : storage_of(library);
  if (storage == nullptr) {
    return;
  }
  const std::size_t bytes = storage->p_memsz + storage->p_align;
  const bool is_small = bytes <= block_alignment;
  const bool is_fixed = asks_for_fixed_place(section) || (!is_small && exports_storage(section));
  if (is_fixed && storage->p_align > block_alignment) {
    restart_without_redirect();
  }
  all_bytes += bytes;
  fixed_bytes += is_fixed ? bytes : 0;
  if (fixed_bytes > usual_spare && all_bytes > tunable(reserved_tunable, 0)) {
    restart_with_room(all_bytes + margin);
  }
}

void prepare_valgrind() {
  const std::string_view program = base_name(program_file().view());
  if (program != "valgrind" && program != "valgrind.bin") {
    return;
  }
  if (const std::string_view tunables = text_of(tunables_variable);
      !holds(tunables, spare_tunable)) {
    restart_with({{tunables_variable, "=", tunables, tunables.empty() ? "" : ":", spare_tunable,
                   decimal(spare_under_valgrind)}});
  }
  // valgrind splits its options at blanks.
  constexpr std::string_view file = "/lib/any-abi/valgrind.supp";
  if (const std::string_view options = text_of("VALGRIND_OPTS");
      !holds(options, file) && !holds(installation(), " ")) {
    restart_with({{"VALGRIND_OPTS=", options, " --suppressions=", installation(), file}});
  }
}

void finish_start() {
  // Only now is it known which MPI the program needs.
  if (redirect_must_go) {
    restart_without_redirect();
  }
  forget_restart();
}

}  // namespace weft::redirect
