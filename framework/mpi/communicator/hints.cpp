// Recording and reporting a communicator's hints.
#include "mpi/communicator/hints.hpp"

#include <array>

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
  if (info != nullptr && !info->entries().empty()) {
    record_assertions(communicator, *info);
    communicator.unoffered_hints = Info::copy_of(info);
  }
}

void record_assertions(Communicator& communicator, const Info& info) {
  for (const char* key : communicator_assertions) {
    if (const std::optional<bool> value = info.boolean(key)) {
      record_hint(communicator, key, *value ? "true" : "false");
    }
  }
}

Ref<Info> hints_in_use(const Communicator& communicator) {
  Ref<Info> info = Info::copy_of(communicator.hints.get());
  for (const char* key : communicator_assertions) {
    if (info->find(key) == nullptr) {
      info->set(key, "false");
    }
  }
  info->set("mpi_memory_alloc_kinds", "mpi,system");
  return info;
}

}  // namespace weft
