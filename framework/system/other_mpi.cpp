// Reads the dynamic sections of the loaded libraries, since dlsym may wait for another thread.
#include "system/other_mpi.hpp"

#include <link.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <exception>
#include <vector>
#include <weft/error.hpp>

namespace weft {
namespace {

constexpr std::string_view adapter_library = "libmpi.so.12";

class DynamicSection {
 public:
  explicit DynamicSection(const dl_phdr_info& object) : base_(object.dlpi_addr) {
    for (int index = 0; index < object.dlpi_phnum; ++index) {
      if (object.dlpi_phdr[index].p_type == PT_DYNAMIC) {
        entries_ = reinterpret_cast<const ElfW(Dyn)*>(base_ + object.dlpi_phdr[index].p_vaddr);
      }
    }
  }

  std::vector<std::string> texts(int tag) const {
    std::vector<std::string> found;
    for (const auto* entry = entries_; entry != nullptr && entry->d_tag != DT_NULL; ++entry) {
      if (entry->d_tag == tag) {
        found.emplace_back(table<char>(DT_STRTAB) + entry->d_un.d_val);
      }
    }
    return found;
  }

  bool defines(std::string_view name) const {
    const auto* symbols = table<ElfW(Sym)>(DT_SYMTAB);
    const auto* names = table<char>(DT_STRTAB);
    const auto [first, end] = candidates(name);
    return std::any_of(symbols + first, symbols + end, [&](const ElfW(Sym) & symbol) {
      return symbol.st_shndx != SHN_UNDEF && name == names + symbol.st_name;
    });
  }

 private:
  struct Range {
    std::uint32_t first = 0;
    std::uint32_t end = 0;
  };

  template <class T>
  const T* table(int tag) const {
    for (const auto* entry = entries_; entry != nullptr && entry->d_tag != DT_NULL; ++entry) {
      if (entry->d_tag == tag) {
        // The loader has added the base already, unless the section is read-only.
        const auto address = entry->d_un.d_ptr;
        return reinterpret_cast<const T*>(address < base_ ? base_ + address : address);
      }
    }
    return nullptr;
  }

  /// The symbols in the name's bucket of the GNU hash table; with the older table, all of them.
  Range candidates(std::string_view name) const {
    struct Header {
      std::uint32_t buckets, first_symbol, filter_words, filter_shift;
    };
    const auto* header = table<Header>(DT_GNU_HASH);
    if (header == nullptr || header->buckets == 0) {
      const auto* older = table<Elf_Symndx>(DT_HASH);
      return {0, older != nullptr ? static_cast<std::uint32_t>(older[1]) : 0};
    }
    std::uint32_t hash = 5381;
    for (const unsigned char letter : name) {
      hash = hash * 33 + letter;
    }
    const auto* filter = reinterpret_cast<const ElfW(Addr)*>(header + 1);
    const auto* buckets = reinterpret_cast<const std::uint32_t*>(filter + header->filter_words);
    const std::uint32_t* chains = buckets + header->buckets;
    const std::uint32_t first = buckets[hash % header->buckets];
    if (first == 0) {
      return {};
    }
    std::uint32_t last = first;
    while ((chains[last - header->first_symbol] & 1) == 0) {
      ++last;
    }
    return {first, last + 1};
  }

  ElfW(Addr) base_;
  const ElfW(Dyn) * entries_ = nullptr;
};

struct Library {
  Library(const dl_phdr_info& object, const DynamicSection& section)
      : path(*object.dlpi_name != '\0' ? object.dlpi_name : program_invocation_name),
        needed(section.texts(DT_NEEDED)) {
    const std::vector<std::string> declared = section.texts(DT_SONAME);
    name = declared.empty() ? path.substr(path.rfind('/') + 1) : declared.front();
    // Profilers and translators define MPI's names too, so those alone prove nothing.
    if (section.defines("ompi_mpi_init")) {
      other_mpi = "Open MPI";
    } else if (section.defines("MPIR_Err_create_code")) {
      other_mpi = "MPICH";
    } else if ((name.starts_with("libmpi.so") || name.starts_with("libmpich.so")) &&
               section.defines("MPI_Init") && !needs(weft_library)) {
      other_mpi = "another MPI";
    }
  }

  bool needs(std::string_view library) const {
    return std::find(needed.begin(), needed.end(), library) != needed.end();
  }
  bool is_adapter() const { return name == adapter_library && needs(weft_library); }

  std::string path;
  std::vector<std::string> needed;
  std::string name;
  const char* other_mpi = nullptr;
};

/// In the order of loading, so the program is the first.
using Libraries = std::vector<Library>;

/// Short of memory, it gives those that it has read.
Libraries loaded_libraries() {
  Libraries libraries;
  const auto add = [](dl_phdr_info* object, std::size_t /*size*/, void* list) {
    try {
      static_cast<Libraries*>(list)->emplace_back(*object, DynamicSection(*object));
      return 0;
    } catch (const std::exception&) {
      return 1;
    }
  };
  dl_iterate_phdr(add, &libraries);
  return libraries;
}

/// Debian and its programs know the adapter by MPICH's other name.
bool is_built_for(const Library& user, const Library& mpi) {
  return user.needs(mpi.name) || (mpi.is_adapter() && user.needs("libmpich.so.12"));
}

/// The first that was built for `mpi`, or for one of its parts such as libmpi_mpifh.
const Library* user_of(const Library& mpi, const Libraries& libraries) {
  for (const Library& library : libraries) {
    if (is_built_for(library, mpi) && !library.is_adapter()) {
      const bool is_part = library.name.starts_with("libmpi");
      const auto outer = std::find_if(libraries.begin(), libraries.end(), [&](const Library& user) {
        return is_part && user.needs(library.name);
      });
      return outer != libraries.end() ? &*outer : &library;
    }
  }
  return nullptr;
}

/// Which of the two the program brought with it first. Its names serve every library.
const Library* first_in_program(const Library& one, const Library& other,
                                const Libraries& libraries) {
  std::vector<const Library*> reached{&libraries.front()};
  for (const Library& library : libraries) {
    if (std::any_of(reached.begin(), reached.end(),
                    [&](const Library* user) { return is_built_for(*user, library); })) {
      if (&library == &one || &library == &other) {
        return &library;
      }
      reached.push_back(&library);
    }
  }
  return nullptr;
}

/// Libraries that a program with no MPI opens, as Python does, each find their own ABI.
std::optional<std::string> find_both_abis(const Libraries& libraries) {
  const auto adapter = std::find_if(libraries.begin(), libraries.end(),
                                    [](const Library& library) { return library.is_adapter(); });
  const auto weft = std::find_if(libraries.begin(), libraries.end(),
                                 [](const Library& one) { return one.name == weft_library; });
  if (adapter == libraries.end() || weft == libraries.end()) {
    return std::nullopt;
  }
  const Library* for_mpich = user_of(*adapter, libraries);
  const Library* for_weft = user_of(*weft, libraries);
  if (for_mpich == nullptr || for_weft == nullptr ||
      first_in_program(*adapter, *weft, libraries) == nullptr) {
    return std::nullopt;
  }
  return fmt::format(
      "{} was built for MPICH and {} for Weft, and one program cannot use both; rebuild the first "
      "with Weft's compiler wrappers",
      for_mpich->path, for_weft->path);
}

}  // namespace

std::optional<std::string> find_other_mpi() {
  const Libraries libraries = loaded_libraries();
  for (const Library& library : libraries) {
    if (library.other_mpi == nullptr) {
      continue;
    }
    if (const Library* user = user_of(library, libraries)) {
      return fmt::format(
          "{} was built for {} ({}), which cannot run in a job of Weft's; rebuild it with Weft's "
          "compiler wrappers",
          user->path, library.other_mpi, library.path);
    }
    return fmt::format(
        "the program has loaded {} ({}), which cannot run in a job of Weft's; have it load {}",
        library.other_mpi, library.path, weft_library);
  }
  return find_both_abis(libraries);
}

unsigned long long count_of_loads() {
  unsigned long long count = 0;
  const auto read = [](dl_phdr_info* object, std::size_t /*size*/, void* result) {
    *static_cast<unsigned long long*>(result) = object->dlpi_adds;
    return 1;
  };
  dl_iterate_phdr(read, &count);
  return count;
}

}  // namespace weft
