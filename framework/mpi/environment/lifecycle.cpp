// The order in which the parts of the library start and stop.
#include "mpi/environment/lifecycle.hpp"

#include "mca/framework.hpp"
#include "mca/services.hpp"
#include "mca/settings.hpp"
#include "mpi/communicator/communicator.hpp"
#include "mpi/communicator/lifecycle.hpp"
#include "mpi/datatype/datatype.hpp"
#include "mpi/datatype/lifecycle.hpp"
#include "mpi/dynamic/lifecycle.hpp"
#include "mpi/info/lifecycle.hpp"
#include "mpi/operation/lifecycle.hpp"
#include "mpi/point_to_point/lifecycle.hpp"
#include "mpi/window/lifecycle.hpp"
#include "p2p/lifecycle.hpp"
#include "runtime/gate.hpp"
#include "runtime/job.hpp"
#include "runtime/progress.hpp"
#include "runtime/shared_memory.hpp"

namespace weft {

void start_library(int thread_level) {
  prepare_progress();
  if (thread_level == MPI_THREAD_MULTIPLE) {
    tighten_gate(GateMode::locked);
  }
  join_job();
  audit_settings();
  host_services().memory = &memory_services;
  start_progress();
  start_datatypes();
  start_operations();
  start_point_to_point();
  start_messages();
  start_communicators();
  start_info(thread_level);
  start_dynamic();
}

void stop_library() {
  stop_windows();
  stop_point_to_point();
  stop_dynamic();
  part_from_job(Communicator::world().context() + 2, Datatype::byte());
  stop_communicators();
  stop_operations();
  stop_datatypes();
  stop_messages();
  close_components();
  forget_dt_component();
  stop_progress();
  leave_job();
}

}  // namespace weft
