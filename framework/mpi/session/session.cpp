// The questions that a session answers, and its process sets.
#include "mpi/session/session.hpp"

#include <array>

#include "calls/session.hpp"
#include "mpi/base/text.hpp"
#include "mpi/base/thread_level.hpp"
#include "mpi/group/group.hpp"
#include "mpi/info/info.hpp"
#include "runtime/launcher/job.hpp"
#include "support/text.hpp"

namespace weft {
namespace {

constexpr std::array<std::string_view, 2> process_sets{"mpi://WORLD", "mpi://SELF"};

Members members_of(const char* name) {
  if (lower_case(name) == lower_case(process_sets[0])) {
    return Members(ProcessRange{job().self.job, {0, job().ranks}});
  }
  if (lower_case(name) == lower_case(process_sets[1])) {
    return Members(ProcessRange::of(job().self));
  }
  fail(MPI_ERR_ARG, "there is no process set '{}'; there are {} and {}", name, process_sets[0],
       process_sets[1]);
}

}  // namespace

namespace calls {

void session_get_info(Session& session, MPI_Info& info_used) {
  const Ref<Info> info = make_ref<Info>();
  info->set("thread_level", find_thread_level(session.thread_level)->name);
  info->set("mpi_memory_alloc_kinds", "mpi,system");
  info_used = publish(info);
}

void session_get_num_psets(Session& /*session*/, const Info* /*info*/, int& npset_names) {
  npset_names = process_sets.size();
}

void session_get_nth_pset(Session& /*session*/, const Info* /*info*/, int n, int& pset_len,
                          char* pset_name) {
  if (n < 0 || n >= std::ssize(process_sets)) {
    fail(MPI_ERR_ARG, "argument 'n' is {}, but the process sets are 0 to {}", n,
         process_sets.size() - 1);
  }
  if (pset_len < 0) {
    fail(MPI_ERR_ARG, "argument 'pset_len' is {}, but may not be negative", pset_len);
  }
  if (pset_len > 0) {
    copy_text(process_sets[n], pset_name, pset_len);
  }
  pset_len = static_cast<int>(process_sets[n].size()) + 1;
}

void session_get_pset_info(Session& /*session*/, const char* pset_name, MPI_Info& info) {
  const Ref<Info> facts = make_ref<Info>();
  facts->set("mpi_size", std::to_string(members_of(pset_name).size()));
  info = publish(facts);
}

void group_from_session_pset(Session& session, const char* pset_name, MPI_Group& newgroup) {
  newgroup = MPI_GROUP_NULL;
  const Ref<Group> group = make_ref<Group>(members_of(pset_name));
  group->session = &session;
  newgroup = publish(group);
}

}  // namespace calls
}  // namespace weft
