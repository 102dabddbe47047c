// The attributes of a communicator. Every communicator answers for the predefined ones.
#include <mpi-ext.h>

#include <limits>

#include "calls/communicator.hpp"
#include "mpi/base/codes.hpp"
#include "mpi/communicator/communicator.hpp"
#include "runtime/launcher/job.hpp"

namespace weft {
namespace {

/// None if the keyval is not predefined, and null if it is but has no value in this job.
std::optional<const int*> predefined_attribute(int keyval) {
  static constexpr int largest_tag = std::numeric_limits<int>::max();
  static constexpr int no_host = MPI_PROC_NULL;
  static constexpr int every_rank = MPI_ANY_SOURCE;
  static constexpr int no = 0;
  static constexpr int yes = 1;
  const auto if_known = [](const std::optional<int>& value) { return value ? &*value : nullptr; };
  switch (keyval) {
    case MPI_TAG_UB:
      return &largest_tag;
    case MPI_HOST:
      return &no_host;
    case MPI_IO:
      return &every_rank;
    case MPI_WTIME_IS_GLOBAL:
      // The ranks of a node read one monotonic clock.
      return job().spans_nodes() ? &no : &yes;
    case MPI_UNIVERSE_SIZE:
      return if_known(job().universe_size);
    case MPI_APPNUM:
      return if_known(job().application_number);
    case MPI_LASTUSEDCODE:
      return &last_used_error_code();
    case MPIX_FT:
      return fault_tolerant() ? &yes : &no;
    default:
      return std::nullopt;
  }
}

}  // namespace

void calls::comm_get_attr(Communicator& communicator, int keyval, void* value, int& found) {
  const std::optional<const int*> predefined = predefined_attribute(keyval);
  if (!predefined) {
    communicator.attributes.get(keyval, value, found);
    return;
  }
  found = *predefined != nullptr ? 1 : 0;
  if (found != 0) {
    *static_cast<const int**>(value) = *predefined;
  }
}

void calls::comm_set_attr(Communicator& communicator, int keyval, void* value) {
  const Ref<Communicator> held(&communicator);
  held->attributes.set(held->handle(), keyval, value);
}

void calls::comm_delete_attr(Communicator& communicator, int keyval) {
  const Ref<Communicator> held(&communicator);
  held->attributes.erase(held->handle(), keyval);
}

}  // namespace weft
