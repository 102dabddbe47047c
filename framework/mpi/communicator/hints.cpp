#include "mpi/communicator/hints.hpp"

#include <array>

#include "calls/communicator.hpp"

namespace weft {
namespace {

constexpr std::array communicator_assertions{
    "mpi_assert_no_any_tag", "mpi_assert_no_any_source", "mpi_assert_exact_length",
    "mpi_assert_allow_overtaking", "mpi_assert_strict_persistent_collective_ordering"};

}  // namespace

void record_hint(Communicator& communicator, std::string_view key, std::string_view value) {
  if (!communicator.hints) {
    communicator.hints = make_ref<Info>();
  }
  communicator.hints->set(key, value);
}

void apply_hints(Communicator& communicator, const Info* info) {
  if (info == nullptr) {
    return;
  }
  for (const char* key : communicator_assertions) {
    if (const std::optional<bool> value = info->boolean(key)) {
      record_hint(communicator, key, *value ? "true" : "false");
    }
  }
}

void calls::comm_set_info(Communicator& communicator, const Info* info) {
  apply_hints(communicator, info);
}

void calls::comm_get_info(Communicator& communicator, MPI_Info& used) {
  const Ref<Info> info = Info::copy_of(communicator.hints.get());
  for (const char* key : communicator_assertions) {
    if (info->find(key) == nullptr) {
      info->set(key, "false");
    }
  }
  info->set("mpi_memory_alloc_kinds", "mpi,system");
  used = publish(info);
}

}  // namespace weft
