// When a root looks at its jobs. What a snapshot means is for framework/observe to say.
#include "watch/root.hpp"

#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>

#include "mca/settings.hpp"
#include "observe/report/held_words.hpp"
#include "observe/verdict.hpp"
#include "picture/text.hpp"
#include "watch/answering.hpp"
#include "watch/background.hpp"

namespace weft::mpirun {
namespace {

constexpr std::chrono::milliseconds snapshot_interval{500};
/// For the picture of jobs that are to end.
constexpr std::chrono::milliseconds last_patience{700};
constexpr std::chrono::milliseconds last_patience_for_stacks{5000};
/// Beyond the patience, to put the picture into words.
constexpr std::chrono::milliseconds time_to_word{300};

std::vector<JobSnapshot> with_statements(std::vector<JobSnapshot> judged, Jobs pictured) {
  for (JobSnapshot& job : judged) {
    if (const JobSnapshot* same = find_job(pictured, job.id)) {
      for (std::size_t rank = 0; rank < std::min(job.ranks.size(), same->ranks.size()); ++rank) {
        job.ranks[rank].statement = same->ranks[rank].statement;
      }
    }
  }
  return judged;
}

}  // namespace

Root::Root(WatchedJobs& jobs, RootPlan plan)
    : jobs_(jobs), plan_(std::move(plan)), is_checked_(integer_setting("mpi_check") != 0) {
  if (const std::string policy = text_setting("runtime_deadlock"); policy != "off") {
    in_background([this, ends_jobs = policy != "warn"] { judge_until_stopped(ends_jobs); });
  }
  start_answering(jobs_, plan_.command);
}

void Root::judge_until_stopped(bool ends_jobs) {
  std::vector<JobSnapshot> earlier;
  bool reported = false;
  while (std::this_thread::sleep_for(snapshot_interval), judging_) {
    std::vector<JobSnapshot> now = jobs_.snapshot();
    const Verdict verdict = judge(earlier, now);
    if (verdict == Verdict::moving) {
      earlier = std::move(now);
      reported = false;
    } else if (verdict == Verdict::deadlock && !std::exchange(reported, true)) {
      plan_.on_deadlock({describe(Occasion::deadlock, now), ends_jobs});
    }
  }
}

std::string Root::describe(Occasion occasion, const std::vector<JobSnapshot>& judged) {
  struct Outcome {
    std::mutex mutex;
    std::condition_variable done;
    std::optional<std::string> text;
  };
  const auto outcome = std::make_shared<Outcome>();
  const PictureRequest request{.stacks = plan_.stacks,
                               .patience = plan_.stacks ? last_patience_for_stacks : last_patience};
  const auto headline = [this, occasion](Jobs jobs) {
    return occasion == Occasion::deadlock ? deadlock_headline(jobs, is_checked_) : "";
  };
  in_background([this, outcome, request, occasion, headline, judged] {
    const Picture picture = jobs_.picture(request);
    std::string text = headline(with_statements(judged, snapshot_in(picture)));
    for (const std::string& line : picture_in_words(picture, {}, occasion)) {
      text += "\n  " + line;
    }
    const std::lock_guard lock(outcome->mutex);
    outcome->text = std::move(text);
    outcome->done.notify_one();
  });
  std::unique_lock lock(outcome->mutex);
  outcome->done.wait_for(lock, request.patience + time_to_word,
                         [&] { return outcome->text.has_value(); });
  return outcome->text.value_or(headline(judged) +
                                "\n  what the ranks were doing could not be found out in time");
}

}  // namespace weft::mpirun
