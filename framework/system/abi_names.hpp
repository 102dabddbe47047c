// The ABIs that Weft has, and the names by which programs ask for their libraries. The redirect
// uses this before there is a C library.
#pragma once

#include <array>
#include <string_view>

namespace weft {

struct Abi {
  std::string_view option;   ///< As mpirun's --abi spells it.
  std::string_view family;   ///< As messages name it.
  std::string_view folder;   ///< Of Weft's libraries for it, in the installation.
  std::string_view library;  ///< The one with the C functions.
};

inline constexpr Abi standard_abi{"standard", "Weft", "/lib/", "libmpi_abi.so.1"};
inline constexpr Abi mpich_abi{"mpich", "MPICH", "/lib/mpich-abi/", "libmpi.so.12"};
inline constexpr Abi open_mpi_abi{"openmpi", "Open MPI", "/lib/openmpi-abi/", "libmpi.so.40"};
inline constexpr std::array adapted_abis{&mpich_abi, &open_mpi_abi};

/// The redirect is <prefix>/lib/OPTION-abi/redirect.so, for one ABI's option or for "any".
inline constexpr std::string_view redirect_ending = "-abi/redirect.so";

struct AbiLibrary {
  std::string_view name;
  const Abi* abi;
  std::string_view ours;  ///< What takes its place, in the ABI's folder.
};

/// C++ bindings are not here: they only call C, so the real ones serve.
inline constexpr AbiLibrary abi_libraries[] = {
    {"libmpi_abi.so.1", &standard_abi, "libmpi_abi.so.1"},
    {"libmpifort_abi.so.1", &standard_abi, "libmpifort_abi.so.1"},
    {"libmpi.so.12", &mpich_abi, "libmpi.so.12"},
    {"libmpifort.so.12", &mpich_abi, "libmpichfort.so.12"},
    {"libmpi.so.40", &open_mpi_abi, "libmpi.so.40"},
    {"libmpi_mpifh.so.40", &open_mpi_abi, "libmpi_mpifh.so.40"},
    {"libmpi_usempi_ignore_tkr.so.40", &open_mpi_abi, "libmpi_usempi_ignore_tkr.so.40"},
    {"libmpi_usempif08.so.40", &open_mpi_abi, "libmpi_usempif08.so.40"},
    // MVAPICH's.
    {"libmpi.so.0", &mpich_abi, "libmpi.so.12"},
    {"libmpifort.so.0", &mpich_abi, "libmpichfort.so.12"},
    // Debian's.
    {"libmpich.so.12", &mpich_abi, "libmpi.so.12"},
    {"libmpichfort.so.12", &mpich_abi, "libmpichfort.so.12"},
    {"libmpi_mpifh-gfortran.so.40", &open_mpi_abi, "libmpi_mpifh.so.40"},
    {"libmpi_usempi_ignore_tkr-gfortran.so.40", &open_mpi_abi, "libmpi_usempi_ignore_tkr.so.40"},
    {"libmpi_usempif08-gfortran.so.40", &open_mpi_abi, "libmpi_usempif08.so.40"}};

/// Every family has a link of this name, so it says nothing of the ABI.
inline constexpr std::string_view common_link = "libmpi.so";

constexpr std::string_view base_name(std::string_view path) {
  path.remove_prefix(path.rfind('/') + 1);
  return path;
}

/// Also for a name with more numbers, as in libmpi.so.40.30.4, or with none. Null if it is unknown.
constexpr const AbiLibrary* abi_library_named(std::string_view name) {
  const auto extends = [](std::string_view longer, std::string_view shorter) {
    return longer.starts_with(shorter) &&
           (longer.size() == shorter.size() || longer[shorter.size()] == '.');
  };
  const bool is_link = name.ends_with(".so") && name != common_link;
  for (const AbiLibrary& library : abi_libraries) {
    if (extends(name, library.name) || (is_link && extends(library.name, name))) {
      return &library;
    }
  }
  return nullptr;
}

}  // namespace weft
