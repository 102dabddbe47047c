// What is wrong with a handle, as far as its number tells.
#include "mpi/base/bad_handle.hpp"

#include <mpi.h>

#include <array>

#include "mpi/base/leniency.hpp"
#include "system/other_mpi.hpp"

namespace weft {
namespace {

struct KindFacts {
  const char* name;
  int error_class;
  const char* null_name;
  /// The standard ABI keeps this range for the kind's predefined handles, the null one first.
  std::uintptr_t null_handle;
  std::uintptr_t end;
  /// What MPICH's handles of the kind hold in bits 26 to 29, or 0 if they have no such field.
  std::uint32_t mpich_kind;
};

/// In the order of HandleKind.
constexpr std::array<KindFacts, 12> kind_facts{{
    {"communicator", MPI_ERR_COMM, "MPI_COMM_NULL", 0x100, 0x108, 1},
    {"datatype", MPI_ERR_TYPE, "MPI_DATATYPE_NULL", 0x200, 0x300, 3},
    {"error handler", MPI_ERR_ERRHANDLER, "MPI_ERRHANDLER_NULL", 0x140, 0x148, 5},
    {"file", MPI_ERR_FILE, "MPI_FILE_NULL", 0x118, 0x120, 0},
    {"group", MPI_ERR_GROUP, "MPI_GROUP_NULL", 0x108, 0x110, 2},
    {"info object", MPI_ERR_INFO, "MPI_INFO_NULL", 0x130, 0x138, 7},
    {"keyval", MPI_ERR_KEYVAL, "MPI_KEYVAL_INVALID", 0, 0, 0},
    {"message", MPI_ERR_REQUEST, "MPI_MESSAGE_NULL", 0x128, 0x130, 11},
    {"operation", MPI_ERR_OP, "MPI_OP_NULL", 0x20, 0x40, 6},
    {"request", MPI_ERR_REQUEST, "MPI_REQUEST_NULL", 0x180, 0x188, 11},
    {"session", MPI_ERR_SESSION, "MPI_SESSION_NULL", 0x120, 0x128, 14},
    {"window", MPI_ERR_WIN, "MPI_WIN_NULL", 0x110, 0x118, 8},
}};

const KindFacts& facts_of(HandleKind kind) {
  return kind_facts.at(static_cast<std::size_t>(kind) - 1);
}

/// The kind that a number would be a handle of, or null.
const KindFacts* apparent_kind(std::uintptr_t handle) {
  for (const KindFacts& facts : kind_facts) {
    if (handle >= facts.null_handle && handle < facts.end) {
      return &facts;
    }
  }
  const HandleKind kind = HandleSlots::kind_of(handle);
  const bool made = handle <= INT32_MAX && kind != HandleKind{} && kind <= HandleKind::window;
  return made ? &facts_of(kind) : nullptr;
}

/// The top two of MPICH's 32 bits say null, predefined or made. The first two sorts would also be
/// handles of ours, of some other kind, but their low bits are few.
bool is_mpichs(const KindFacts& expected, std::uintptr_t handle) {
  const auto number = static_cast<std::uint32_t>(handle);
  const bool is_int =
      handle == number || static_cast<std::intptr_t>(handle) == static_cast<std::int32_t>(number);
  const std::uint32_t sort = number >> 30U;
  const std::uint32_t rest = number & ((1U << 26U) - 1);
  return is_int && expected.mpich_kind != 0 && (number >> 26U) % 16 == expected.mpich_kind &&
         (sort >= 2 || rest <= (sort == 0 ? 0 : UINT16_MAX));
}

std::optional<std::string> foreign_handle(const KindFacts& expected, std::uintptr_t handle) {
  const char* advice = serves_other_abi
                           ? "either Weft lacks that constant, or the program has code for two MPIs"
                           : "build all of the program with the same mpi.h";
  if (is_mpichs(expected, handle)) {
    return fmt::format("({:#x}) is foreign: it looks like MPICH's handle of some {}; {}",
                       static_cast<std::uint32_t>(handle), expected.name, advice);
  }
  if (const std::optional<std::string> object = open_mpi_object_at(handle)) {
    return fmt::format("({:#x}) is foreign: it is the address of Open MPI's {}; {}", handle,
                       *object, advice);
  }
  return std::nullopt;
}

std::string complaint(HandleKind kind, const void* pointer) {
  const KindFacts& expected = facts_of(kind);
  const auto handle = reinterpret_cast<std::uintptr_t>(pointer);
  const KindFacts* apparent = apparent_kind(handle);
  if (handle == expected.null_handle) {
    return fmt::format("is {}", expected.null_name);
  }
  if (apparent == &expected && handle < HandleSlots::first_free_index) {
    return fmt::format("({:#x}) is no predefined {} that is available now", handle, expected.name);
  }
  if (const std::optional<std::string> foreign = foreign_handle(expected, handle)) {
    return *foreign;
  }
  if (apparent == &expected) {
    return "has been freed";
  }
  if (apparent != nullptr) {
    return fmt::format("({:#x}) is no {}; it looks like the handle of some {}", handle,
                       expected.name, apparent->name);
  }
  return fmt::format("({:#x}) is no {}; check that it was set, and that Weft's mpi.h was used",
                     handle, expected.name);
}

}  // namespace

const char* kind_name(HandleKind kind) {
  return facts_of(kind).name;
}

void bad_handle(HandleKind expected, const void* handle, const char* argument) {
  const std::string which = argument != nullptr
                                ? fmt::format("argument '{}'", argument)
                                : fmt::format("the {} argument", kind_name(expected));
  fail(facts_of(expected).error_class, "{} {}", which, complaint(expected, handle));
}

}  // namespace weft
