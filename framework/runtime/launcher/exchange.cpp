// Publishing a value, waiting for the other ranks, and fetching theirs.
#include "runtime/launcher/exchange.hpp"

#include <array>
#include <chrono>
#include <cstdlib>
#include <future>
#include <string_view>

#include "mca/report.hpp"
#include "runtime/checkers/leak_excuses.hpp"
#include "runtime/launcher/absence.hpp"
#include "runtime/launcher/job.hpp"
#include "runtime/launcher/launch_protocol.hpp"
#include "runtime/launcher/launcher.hpp"
#include "runtime/launcher/pmix.hpp"
#include "runtime/launcher/recovery.hpp"
#include "runtime/launcher/warden.hpp"
#include "runtime/progress/gate.hpp"

namespace weft::launcher {
namespace {

/// Published by a rank that comes to mpirun's meetings. One of Weft 1.0.0 waits in a fence.
constexpr const char* attendance_key = "weft.attends";
constexpr std::chrono::seconds look_interval{2};
/// PRRTE forgets a machine's values once all ranks there have ended, and would never answer.
constexpr int seconds_to_fetch = 60;

constinit bool fetches_from_afar = false;

using Answer = std::promise<pmix_status_t>;

void give_answer(pmix_status_t status, void* answer) {
  std::unique_ptr<Answer>(static_cast<Answer*>(answer))->set_value(status);
}

void require(pmix_status_t status, const char* doing) {
  if (!pmix_succeeded(status)) {
    fail(WEFT_ERR_OTHER, "cannot {} through the launcher (PMIx: {})", doing,
         PMIx_Error_string(status));
  }
}

void require_meeting(pmix_status_t status) {
  if (!pmix_succeeded(status)) {
    // Launchers have many ways to say that a rank has died.
    note_lost_peer();
    if (fault_tolerant()) {
      fail(WEFT_ERR_OTHER,
           "a rank has died before MPI_Init was over, which a job does not survive");
    }
  }
  require(status, "meet the other ranks");
}

void put(const char* key, std::span<const std::byte> bytes) {
  pmix_value_t value{};
  value.type = PMIX_BYTE_OBJECT;
  value.data.bo = {const_cast<char*>(reinterpret_cast<const char*>(bytes.data())), bytes.size()};
  require(PMIx_Put(PMIX_GLOBAL, key, &value), "publish this rank's address");
}

bool has_published(int rank, const char* key) {
  const pmix_proc_t owner = pmix_process(name_space(), rank);
  PmixInfo directives;
  directives.flag(PMIX_IMMEDIATE);
  pmix_value_t* found = nullptr;
  const pmix_status_t status = PMIx_Get(&owner, key, directives.data(), directives.size(), &found);
  const PmixValue value(found);
  return status == PMIX_SUCCESS;
}

/// If a job has ranks of both kinds, one that attends is followed by one that does not.
void require_next_rank_to_attend(const char* key) {
  const int next = (rank() + 1) % number(PMIX_JOB_SIZE).value_or(1);
  if (has_published(next, key) && !has_published(next, attendance_key)) {
    fail(WEFT_ERR_OTHER, "rank {} runs another version of Weft; use one version everywhere", next);
  }
}

pmix_status_t meet_at_mpirun(const char* key) {
  const auto on_answer = [](pmix_status_t status, pmix_pdata_t*, std::size_t, void* context) {
    give_answer(status, context);
  };
  auto* answer = new Answer;
  std::future<pmix_status_t> answered = answer->get_future();
  std::array<char*, 2> keys{const_cast<char*>(meeting_key), nullptr};
  if (const pmix_status_t status = PMIx_Lookup_nb(keys.data(), nullptr, 0, on_answer, answer);
      status != PMIX_SUCCESS) {
    on_answer(status, nullptr, 0, answer);
  }
  // One meeting shows that all attend.
  static constinit bool has_met = false;
  while (!has_met && answered.wait_for(look_interval) != std::future_status::ready) {
    require_next_rank_to_attend(key);
  }
  has_met = true;
  return answered.get();
}

/// PRRTE would let a fence wait for ever for a rank that has exited with 0, and if it recovers for
/// any that is dead. But one that has been through it may end before the news of the fence's end
/// has come here.
pmix_status_t fence(PmixInfo directives) {
  const pmix_proc_t everyone = pmix_process(name_space(), PMIX_RANK_WILDCARD);
  if (!is_prrte()) {
    return PMIx_Fence(&everyone, 1, directives.data(), directives.size());
  }
  auto* answer = new Answer;
  std::future<pmix_status_t> answered = answer->get_future();
  if (const pmix_status_t status =
          PMIx_Fence_nb(&everyone, 1, directives.data(), directives.size(), give_answer, answer);
      status != PMIX_SUCCESS) {
    give_answer(status, answer);
  }
  std::optional<int> absent;
  for (bool has_death = false; answered.wait_for(look_interval) != std::future_status::ready;) {
    if (has_death) {
      return PMIX_ERR_UNREACH;
    }
    if (absent) {
      fail(WEFT_ERR_OTHER, "rank {} exited without calling MPI_Init, where other ranks wait for it",
           *absent);
    }
    absent = rank_that_has_exited();
    has_death = prrte_has_told_of_death();
  }
  return answered.get();
}

pmix_status_t meet_in_fence(Spread spread) {
  // Under Slurm only a collecting fence of the wildcard rank is a barrier.
  fetches_from_afar = spread == Spread::on_demand && is_prrte() && !prrte_recovers();
  PmixInfo directives;
  directives.flag(PMIX_COLLECT_DATA, !fetches_from_afar);
  return fence(std::move(directives));
}

}  // namespace

void share(const char* key, std::span<const std::byte> bytes, Spread spread) {
  const Outside outside;
  const LeakExcuse excuse;
  const bool attends = number(meeting_key).has_value();
  if (attends) {
    put(attendance_key, std::array{std::byte{1}});
  }
  put(key, bytes);
  require(PMIx_Commit(), "publish this rank's address");
  require_meeting(attends ? meet_at_mpirun(key) : meet_in_fence(spread));
}

std::vector<std::byte> shared_by(int rank, const char* key) {
  const LeakExcuse excuse;
  const pmix_proc_t owner = pmix_process(name_space(), rank);
  PmixInfo directives;
  if (fetches_from_afar) {
    directives.add(PMIX_TIMEOUT, &seconds_to_fetch, PMIX_INT);
  }
  pmix_value_t* found = nullptr;
  pmix_status_t status = PMIx_Get(&owner, key, directives.data(), directives.size(), &found);
  if (status == PMIX_ERR_NOT_FOUND) {
    // A client of PMIx 4.2 that has connected again has lost the shared store. The server then has
    // a neighbour's values only in the copy that it keeps for other machines.
    const pmix_scope_t scope = PMIX_REMOTE;
    directives.add(PMIX_DATA_SCOPE, &scope, PMIX_SCOPE).flag(PMIX_IMMEDIATE);
    status = PMIx_Get(&owner, key, directives.data(), directives.size(), &found);
  }
  const PmixValue value(found);
  if (status != PMIX_SUCCESS || value->type != PMIX_BYTE_OBJECT) {
    // After a death a fence can succeed without that rank.
    note_lost_peer();
    fail(WEFT_ERR_OTHER,
         "the launcher has no address for rank {} (PMIx: {}); it has died, or does not use Weft",
         rank, PMIx_Error_string(status));
  }
  const auto* first = reinterpret_cast<const std::byte*>(value->data.bo.bytes);
  return {first, first + value->data.bo.size};
}

bool has_shared(const char* key) {
  const Outside outside;
  const LeakExcuse excuse;
  return has_published(rank(), key);
}

void await_fetches() {
  if (!is_prrte()) {
    return;
  }
  const Outside outside;
  require_meeting(fence({}));
}

}  // namespace weft::launcher
