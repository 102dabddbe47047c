// The screen's table of calls.
#include "profile/reports/screen.hpp"

#include <gtest/gtest.h>

#include "simulation.hpp"

namespace weft::mpirun {
namespace {

TEST(Screen, ShowsALongNameWholeWhereTheSitesLeaveRoom) {
  Simulation run(2);
  run.meet(run.everyone, "MPI_Comm_create_from_group", 10);
  const JobProfile job = run.finalize();
  const JudgedJob judged(job);
  EXPECT_NE(screen_of({&judged, 1}, {}).find("  MPI_Comm_create_from_group "), std::string::npos);
}

}  // namespace
}  // namespace weft::mpirun
