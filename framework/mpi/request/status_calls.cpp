// Reading and writing the fields of a status.
#include "calls/request.hpp"
#include "mpi/base/status.hpp"

namespace weft {

void calls::status_get_error(const MPI_Status* status, int& err) {
  err = status->MPI_ERROR;
}

void calls::status_get_source(const MPI_Status* status, int& source) {
  source = status->MPI_SOURCE;
}

void calls::status_get_tag(const MPI_Status* status, int& tag) {
  tag = status->MPI_TAG;
}

void calls::test_cancelled(const MPI_Status* status, int& flag) {
  flag = status_cancelled(*status) ? 1 : 0;
}

void calls::status_set_error(MPI_Status* status, int err) {
  status->MPI_ERROR = err;
}

void calls::status_set_source(MPI_Status* status, int source) {
  status->MPI_SOURCE = source;
}

void calls::status_set_tag(MPI_Status* status, int tag) {
  status->MPI_TAG = tag;
}

void calls::status_set_cancelled(MPI_Status* status, int flag) {
  set_status_private(*status, status_bytes(*status), flag != 0);
}

}  // namespace weft
