// The local calls that ask about a communicator, and its name.
#include "calls/communicator.hpp"
#include "mpi/base/text.hpp"
#include "mpi/communicator/communicator.hpp"

namespace weft {

void calls::comm_rank(Communicator& communicator, int& rank) {
  rank = communicator.rank();
}

void calls::comm_size(Communicator& communicator, int& size) {
  size = communicator.size();
}

void calls::comm_group(Communicator& communicator, MPI_Group& group) {
  group = publish(Ref<Group>(&communicator.group()));
}

void calls::comm_test_inter(Communicator& communicator, int& flag) {
  flag = communicator.is_inter() ? 1 : 0;
}

void calls::comm_remote_size(Communicator& communicator, int& size) {
  communicator.require_inter();
  size = communicator.peer_count();
}

void calls::comm_remote_group(Communicator& communicator, MPI_Group& group) {
  communicator.require_inter();
  group = publish(Ref<Group>(&communicator.peer_group()));
}

void calls::comm_compare(Communicator& first, Communicator& second, int& result) {
  if (&first == &second) {
    result = MPI_IDENT;
    return;
  }
  // A remote group never holds this process, so the two kinds of communicator come out unequal.
  const int local = first.group().compare(second.group());
  const int remote = first.peer_group().compare(second.peer_group());
  if (local == MPI_UNEQUAL || remote == MPI_UNEQUAL) {
    result = MPI_UNEQUAL;
  } else {
    result = local == MPI_IDENT && remote == MPI_IDENT ? MPI_CONGRUENT : MPI_SIMILAR;
  }
}

void calls::comm_set_name(Communicator& communicator, const char* name) {
  communicator.name = object_name(name);
}

void calls::comm_get_name(MPI_Comm handle, char* name, int& length) {
  const std::string_view text = handle == MPI_COMM_NULL
                                    ? std::string_view("MPI_COMM_NULL")
                                    : std::string_view(Communicator::from(handle).name);
  length = copy_text(text, name, MPI_MAX_OBJECT_NAME);
}

}  // namespace weft
