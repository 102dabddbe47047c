// Working out from the loaded libraries' dynamic sections which was built for which.
#include "system/other_mpi.hpp"

#include <algorithm>
#include <cerrno>
#include <exception>
#include <weft/error.hpp>

#include "system/abi_names.hpp"
#include "system/dynamic_section.hpp"

namespace weft {
namespace {

struct Library {
  Library(const dl_phdr_info& object, const DynamicSection& section)
      : path(*object.dlpi_name != '\0' ? object.dlpi_name : program_invocation_name),
        name(section.text(DT_SONAME).empty() ? base_name(path) : section.text(DT_SONAME)) {
    for (const DynamicSection::Entry& entry : section.entries()) {
      if (entry.d_tag == DT_NEEDED) {
        needed.emplace_back(section.text_at(entry.d_un.d_val));
      }
    }
    if (needs(standard_abi.library)) {
      for (const Abi* adapted : adapted_abis) {
        abi = name == adapted->library ? adapted : abi;
      }
    } else if (section.defines("ompi_mpi_init")) {
      // Profilers and translators define MPI's names too, so those alone prove nothing.
      other_mpi = "Open MPI";
    } else if (section.defines("MPIR_Err_create_code")) {
      other_mpi = "MPICH";
    } else if (name == standard_abi.library) {
      abi = &standard_abi;
    } else if ((name.starts_with(common_link) || name.starts_with("libmpich.so")) &&
               section.defines("MPI_Init")) {
      other_mpi = "another MPI";
    }
  }

  bool needs(std::string_view library) const { return std::ranges::count(needed, library) != 0; }

  std::string path;
  std::string name;
  std::vector<std::string> needed;
  const Abi* abi = nullptr;  ///< If it is Weft's library of C functions for one.
  const char* other_mpi = nullptr;
};

/// In the order of loading, so the program is the first.
using Libraries = std::vector<Library>;

/// Calls `visit` with each loaded object. Short of memory, it stops early.
template <class Visit>
void for_each_object(Visit visit) {
  const auto call = [](dl_phdr_info* object, std::size_t /*size*/, void* visitor) {
    try {
      (*static_cast<Visit*>(visitor))(*object, DynamicSection(*object));
      return 0;
    } catch (const std::exception&) {
      return 1;
    }
  };
  dl_iterate_phdr(call, &visit);
}

Libraries loaded_libraries() {
  Libraries libraries;
  for_each_object([&](const dl_phdr_info& object, const DynamicSection& section) {
    libraries.emplace_back(object, section);
  });
  return libraries;
}

/// An adapter answers to all the names of its family.
bool is_built_for(const Library& user, const Library& mpi) {
  return std::ranges::any_of(user.needed, [&](const std::string& name) {
    const AbiLibrary* known = abi_library_named(name);
    return name == mpi.name || (known != nullptr && known->abi == mpi.abi);
  });
}

/// The first that was built for `mpi`, or for one of its parts such as libmpi_mpifh.
const Library* user_of(const Library& mpi, const Libraries& libraries) {
  for (const Library& library : libraries) {
    const bool is_ours = mpi.abi != nullptr && abi_library_named(library.name) != nullptr;
    if (is_built_for(library, mpi) && !is_ours) {
      const auto outer = std::ranges::find_if(libraries, [&](const Library& user) {
        return library.name.starts_with("libmpi") && user.needs(library.name);
      });
      return outer != libraries.end() ? &*outer : &library;
    }
  }
  return nullptr;
}

/// Whether the program brought it along. Its names then serve every library.
bool came_with_program(const Library& mpi, const Libraries& libraries) {
  std::vector<const Library*> reached{&libraries.front()};
  for (const Library& library : libraries) {
    if (std::ranges::any_of(reached,
                            [&](const Library* user) { return is_built_for(*user, library); })) {
      reached.push_back(&library);
    }
  }
  return std::ranges::count(reached, &mpi) != 0;
}

struct AbiInUse {
  const Library* mpi;
  const Library* user;
};

/// Weft's own comes last.
std::vector<AbiInUse> abis_with_users(const Libraries& libraries) {
  std::vector<AbiInUse> found;
  for (const Abi* abi : {&mpich_abi, &open_mpi_abi, &standard_abi}) {
    const auto mpi = std::ranges::find(libraries, abi, &Library::abi);
    if (const Library* user = mpi != libraries.end() ? user_of(*mpi, libraries) : nullptr) {
      found.push_back({&*mpi, user});
    }
  }
  return found;
}

/// When a program with no MPI opens libraries, as Python does, each finds its own ABI. One adapter
/// may then stand beside Weft's own.
std::optional<std::string> find_two_abis(const Libraries& libraries) {
  const std::vector<AbiInUse> used = abis_with_users(libraries);
  if (used.size() < 2) {
    return std::nullopt;
  }
  const AbiInUse& one = used[0];
  const AbiInUse& other = used[1];
  const bool with_own = other.mpi->abi == &standard_abi;
  if (with_own && !came_with_program(*other.mpi, libraries)) {
    return std::nullopt;
  }
  return fmt::format(
      "{} was built for {} and {} for {}, and one program cannot use both; {}", one.user->path,
      one.mpi->abi->family, other.user->path, other.mpi->abi->family,
      with_own ? "rebuild the first with Weft's compiler wrappers, or the second with the first's"
               : "use builds for the same MPI");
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
        library.other_mpi, library.path, standard_abi.library);
  }
  return find_two_abis(libraries);
}

std::vector<std::string> describe_abis() {
  const Libraries libraries = loaded_libraries();
  const auto adapters = std::ranges::count_if(libraries, [](const Library& library) {
    return library.abi != nullptr && library.abi != &standard_abi;
  });
  std::vector<std::string> lines;
  for (const Library& library : libraries) {
    const Library* user = library.abi != nullptr ? user_of(library, libraries) : nullptr;
    const bool only_serves_adapters =
        library.abi == &standard_abi && user == nullptr && adapters > 0;
    if (library.abi != nullptr && !only_serves_adapters) {
      lines.push_back(fmt::format("abi: {} uses the ABI '{}', through {}",
                                  (user != nullptr ? *user : libraries.front()).path,
                                  library.abi->option, library.path));
    }
  }
  return lines;
}

std::optional<std::string> open_mpi_object_at(std::uintptr_t address) {
  std::optional<std::string> found;
  for_each_object([&](const dl_phdr_info& object, const DynamicSection& section) {
    for (const DynamicSection::Symbol& symbol : section.symbols()) {
      if (symbol.st_shndx != SHN_UNDEF &&
          static_cast<std::uint32_t>(object.dlpi_addr + symbol.st_value - address) == 0 &&
          section.text_at(symbol.st_name).starts_with("ompi_")) {
        found = section.text_at(symbol.st_name);
      }
    }
  });
  return found;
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
