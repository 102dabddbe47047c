// The MPI_Abi_ calls. Weft's Fortran datatypes are fixed, as gfortran lays them out by default, so
// a Fortran layer can learn or confirm them but not change them.
#include <array>
#include <bit>
#include <cstring>
#include <utility>
#include <weft/error.hpp>

#include "calls/inquiry.hpp"
#include "mpi/info/info.hpp"

namespace weft {
namespace {

struct FortranSize {
  const char* key;
  int bytes;
};

constexpr std::array<FortranSize, 4> fortran_sizes{{{"mpi_logical_size", 4},
                                                    {"mpi_integer_size", 4},
                                                    {"mpi_real_size", 4},
                                                    {"mpi_double_precision_size", 8}}};

constexpr std::array optional_fortran_types{
    "logical1", "logical2", "logical4",  "logical8",  "logical16",     "integer1", "integer2",
    "integer4", "integer8", "integer16", "real2",     "real4",         "real8",    "real16",
    "complex4", "complex8", "complex16", "complex32", "double_complex"};

/// The bytes of .TRUE. or .FALSE. in a LOGICAL of `size` bytes.
std::string fortran_logical(int size, bool value) {
  if (size < 1 || size > 16 || !std::has_single_bit(static_cast<unsigned>(size))) {
    fail(MPI_ERR_ARG, "argument 'logical_size' is {}, but must be 1, 2, 4, 8 or 16", size);
  }
  std::string bytes(size, '\0');
  bytes[std::endian::native == std::endian::little ? 0 : size - 1] = value ? 1 : 0;
  return bytes;
}

void confirm_once(bool& confirmed) {
  if (std::exchange(confirmed, true)) {
    fail(MPI_ERR_ABI, "this may be set only once");
  }
}

}  // namespace

void calls::abi_get_version(int& abi_major, int& abi_minor) {
  abi_major = MPI_ABI_VERSION;
  abi_minor = MPI_ABI_SUBVERSION;
}

void calls::abi_get_info(MPI_Info& info) {
  const Ref<Info> sizes = make_ref<Info>();
  sizes->set("mpi_aint_size", std::to_string(sizeof(MPI_Aint)));
  sizes->set("mpi_count_size", std::to_string(sizeof(MPI_Count)));
  sizes->set("mpi_offset_size", std::to_string(sizeof(MPI_Offset)));
  info = publish(sizes);
}

void calls::abi_get_fortran_info(MPI_Info& info) {
  const Ref<Info> facts = make_ref<Info>();
  for (const FortranSize& size : fortran_sizes) {
    facts->set(size.key, std::to_string(size.bytes));
  }
  for (const char* type : optional_fortran_types) {
    facts->set(fmt::format("mpi_{}_supported", type), "true");
  }
  info = publish(facts);
}

void calls::abi_set_fortran_info(Info& info) {
  for (const FortranSize& size : fortran_sizes) {
    const std::string* given = info.find(size.key);
    if (given != nullptr && info.integer(size.key) != size.bytes) {
      fail(MPI_ERR_ABI, "{} is '{}', but Weft supports only {}", size.key, *given, size.bytes);
    }
  }
  static constinit bool confirmed = false;
  confirm_once(confirmed);
}

void calls::abi_get_fortran_booleans(int logical_size, void* logical_true, void* logical_false,
                                     int& is_set) {
  fortran_logical(logical_size, true).copy(static_cast<char*>(logical_true), logical_size);
  fortran_logical(logical_size, false).copy(static_cast<char*>(logical_false), logical_size);
  is_set = 1;
}

void calls::abi_set_fortran_booleans(int logical_size, void* logical_true, void* logical_false) {
  for (const auto& [given, value] : {std::pair(logical_true, true), {logical_false, false}}) {
    const std::string own = fortran_logical(logical_size, value);
    if (given == nullptr) {
      fail(MPI_ERR_ARG, "argument 'logical_{}' is a null pointer", value);
    }
    if (std::memcmp(given, own.data(), own.size()) != 0) {
      fail(MPI_ERR_ABI, "Weft supports only 1 for .TRUE. and 0 for .FALSE.");
    }
  }
  static constinit bool confirmed = false;
  confirm_once(confirmed);
}

}  // namespace weft
