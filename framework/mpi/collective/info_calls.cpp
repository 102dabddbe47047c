// Setting and getting a communicator's hints, in which its coll components have a say.
#include "calls/communicator.hpp"
#include "mpi/collective/selection.hpp"
#include "mpi/communicator/hints.hpp"

namespace weft {

void calls::comm_set_info(Communicator& communicator, const Info* info) {
  if (info == nullptr || info->entries().empty()) {
    return;
  }
  const Ref<Communicator> held(&communicator);
  const Ref<Info> given = Info::copy_of(info);
  record_assertions(communicator, *given);
  Selection::offer_hints(communicator, *given);
}

void calls::comm_get_info(Communicator& communicator, MPI_Info& used) {
  const Ref<Communicator> held(&communicator);
  if (communicator.unoffered_hints) {
    Selection::prepare(communicator);
  }
  used = publish(hints_in_use(communicator));
}

}  // namespace weft
