// Asking collectors, and putting their answers together.
#include "collector/root/remote_jobs.hpp"

#include <algorithm>
#include <set>

namespace weft::mpirun {
namespace {

using namespace std::chrono_literals;

constexpr auto patience_for_snapshot = 10s;
constexpr auto patience_for_profiles = 45s;
/// A collector that was stopped has gone on by then.
constexpr auto patience_for_sign_of_life = 3s;
constexpr auto time_between_signs_of_life = 500ms;
constexpr auto patience_for_late_ones = 3s;
/// A still job may get no verdict for days, as when it is connected to another. After so many looks
/// at the same standstill the pauses double, up to a limit.
constexpr int quick_looks = 6;
constexpr int most_doublings = 6;

/// Ranks that have ended or died need no collector to speak for them.
std::vector<RankPicture> picture_without_answer(const Share& share) {
  if (!share.has_ended()) {
    return share.last_picture;
  }
  std::vector<RankPicture> ranks(share.ranks.size());
  for (std::size_t index = 0; index < ranks.size(); ++index) {
    ranks[index].rank = share.ranks[index];
    ranks[index].host = share.host;
    ranks[index].state.stage = share.job->dead.contains(share.ranks[index])
                                   ? RankSnapshot::Stage::dead
                                   : RankSnapshot::Stage::finalized;
  }
  return ranks;
}

}  // namespace

RemoteJobs::RemoteJobs(RootPort port, Descriptor own_collector, WardenPlan plan)
    : warden_(hub_, std::move(plan)) {
  hub_.start(std::move(port), std::move(own_collector),
             {[this](Hub::Line line, ToRoot message) { on_message(line, std::move(message)); },
              [this](Hub::Line line) { on_close(line); }});
}

void RemoteJobs::on_message(Hub::Line line, ToRoot message) {
  const Lock lock(mutex_);
  changed_.notify_all();
  if (auto* hello = std::get_if<Hello>(&message)) {
    warden_.on_hello(line, *hello, shares_.add(line, *hello).job->number);
    if (ranks_are_released_) {
      hub_.send(line, Order::release);
    }
    return;
  }
  Share& share = *shares_.by_line().at(line);
  if (auto* answer = std::get_if<Answer>(&message)) {
    on_answer(share, std::move(*answer));
  } else if (const auto* mishap = std::get_if<Mishap>(&message)) {
    mishap_ = mishap_.value_or(*mishap);
    own_node_had_mishap_ |= line == Hub::own_line;
  } else if (const auto* plea = std::get_if<Plea>(&message)) {
    warden_.on_plea(*plea);
  } else {
    Shares::update(share, std::get<NodeState>(message));
    warden_.on_state(line, std::get<NodeState>(message));
    ++changes_;
    idle_looks_ = 0;
    if (share.is_over && line == Hub::own_line) {
      own_node_is_over_ = true;
    } else if (share.is_over) {
      hub_.send(line, Order::dismiss);
    }
  }
}

void RemoteJobs::on_answer(Share& share, Answer answer) {
  const auto is_foreign = [&](const auto& each) {
    return !std::ranges::binary_search(share.ranks, each.rank);
  };
  std::erase_if(answer.ranks, is_foreign);
  std::erase_if(answer.profiles, is_foreign);
  // One that was asked for may come after the last.
  if (!answer.profiles.empty() && !share.is_over) {
    share.profiles = std::exchange(answer.profiles, {});
  }
  if (answer.question == Answer::last_picture) {
    share.last_picture = std::move(answer.ranks);
  } else if (const auto inquiry = inquiries_.find(answer.question); inquiry != inquiries_.end()) {
    inquiry->second.awaited.erase(share.line);
    inquiry->second.answers[&share] = std::move(answer);
  }
}

void RemoteJobs::on_close(Hub::Line line) {
  const Lock lock(mutex_);
  if (const auto share = shares_.by_line().find(line); share != shares_.by_line().end()) {
    share->second->is_connected = false;
  }
  for (auto& [number, inquiry] : inquiries_) {
    inquiry.awaited.erase(line);
  }
  own_node_is_over_ |= line == Hub::own_line;
  ++changes_;
  changed_.notify_all();
}

RemoteJobs::Answers RemoteJobs::ask(Lock& lock, Question question, Clock::duration patience) {
  question.number = ++last_question_;
  Inquiry& inquiry = inquiries_[question.number];
  for (const auto& [line, share] : shares_.by_line()) {
    if (share->is_live()) {
      if (question.kind == Question::Kind::stillness) {
        const std::vector<int>& ended = share->job->ended;
        const auto told = static_cast<long>(std::exchange(share->told_ended, ended.size()));
        question.ended.assign(ended.begin() + told, ended.end());
      }
      hub_.send(line, question);
      inquiry.awaited[line] = share;
    }
  }
  changed_.wait_for(lock, patience, [&] { return inquiry.awaited.empty(); });
  return std::move(inquiries_.extract(question.number).mapped().answers);
}

Census RemoteJobs::census() {
  const Lock lock(mutex_);
  Census census;
  std::set<std::string> known;
  for (const SharedJob& job : shares_.jobs()) {
    census.ranks += job.has_ended() ? 0 : job.size;
    for (const Share& share : job.shares) {
      if (!job.has_ended() && known.insert(share.host).second) {
        census.hosts.push_back(share.host);
      }
    }
  }
  return census;
}

/// Nodes are read at different times, and a rank may have looked for work before another, read
/// later, gave it some. So all are read twice, the second time after every first answer has come.
/// If nothing has changed, all ranks were as they are shown at one moment between the two, and any
/// later heartbeat follows that moment. By then each board also shows all ranks that have ended,
/// whose frames the others must leave out of their counts.
std::optional<RemoteJobs::Answers> RemoteJobs::ask_still_nodes(Lock& lock) {
  const std::uint64_t changes_before = changes_;
  Answers answers;
  for (const Question::Kind kind : {Question::Kind::stillness, Question::Kind::snapshot}) {
    answers = ask(lock, {kind}, patience_for_snapshot);
    for (const auto& [line, share] : shares_.by_line()) {
      const auto answer = answers.find(share);
      if (!share->has_ended() &&
          (answer == answers.end() || answer->second.stillness != share->stillness)) {
        return std::nullopt;
      }
    }
  }
  return changes_ == changes_before && shares_.are_still() ? std::optional(std::move(answers))
                                                           : std::nullopt;
}

std::vector<JobSnapshot> RemoteJobs::snapshot() {
  Lock lock(mutex_);
  if (idle_looks_ >= quick_looks) {
    const auto pause = 1s * (1 << std::min(idle_looks_ - quick_looks, most_doublings));
    changed_.wait_for(lock, pause, [&] { return idle_looks_ == 0; });
  }
  if (!shares_.are_still()) {
    return {};
  }
  ++idle_looks_;
  std::optional<Answers> answers = ask_still_nodes(lock);
  if (!answers) {
    return {};
  }
  std::vector<JobSnapshot> jobs;
  for (SharedJob& job : shares_.jobs()) {
    if (job.has_ended()) {
      continue;
    }
    jobs.push_back(
        {job.id, job_label(job.number), std::vector<RankSnapshot>(job.size), warden_.deaths()});
    for (const int rank : job.dead) {
      jobs.back().ranks[rank].stage = RankSnapshot::Stage::dead;
    }
    for (const int rank : job.ended) {
      jobs.back().ranks[rank].stage = RankSnapshot::Stage::finalized;
    }
    for (Share& share : job.shares) {
      for (const RankPicture& rank : std::exchange((*answers)[&share].ranks, {})) {
        jobs.back().ranks[rank.rank] = rank.state;
      }
    }
  }
  return jobs;
}

Picture RemoteJobs::picture(const PictureRequest& request) {
  Question question{.kind = Question::Kind::picture, .picture = request};
  // The rest is for the way there and back.
  question.picture.patience = request.patience * 2 / 3;
  Lock lock(mutex_);
  Answers answers = ask(lock, question, request.patience);
  Picture picture;
  for (SharedJob& job : shares_.jobs()) {
    if (job.has_ended()) {
      continue;
    }
    picture.push_back({job.id, job.number, job.size, {}});
    std::vector<RankPicture>& ranks = picture.back().ranks;
    for (Share& share : job.shares) {
      const auto answer = answers.find(&share);
      std::vector<RankPicture> own =
          answer != answers.end() ? std::move(answer->second.ranks) : picture_without_answer(share);
      std::ranges::move(own, std::back_inserter(ranks));
    }
    std::ranges::sort(ranks, {}, &RankPicture::rank);
  }
  return picture;
}

void RemoteJobs::drop_silent_nodes(Lock& lock) {
  const std::map<Hub::Line, Share*> asked = shares_.by_line();
  const Answers answers = ask(lock, {Question::Kind::stillness}, patience_for_sign_of_life);
  for (const auto& [line, share] : asked) {
    if (share->is_live() && !answers.contains(share) && line != Hub::own_line) {
      share->is_connected = false;
      hub_.close(line);
    }
  }
}

std::vector<JobProfile> RemoteJobs::profiles() {
  Lock lock(mutex_);
  drop_silent_nodes(lock);
  ask(lock, {Question::Kind::profiles}, patience_for_profiles);
  std::vector<JobProfile> jobs;
  for (const SharedJob& job : shares_.jobs()) {
    jobs.push_back({job.number, job.size, {}});
    std::vector<RankProfile>& ranks = jobs.back().ranks;
    for (const Share& share : job.shares) {
      ranks.insert(ranks.end(), share.profiles.begin(), share.profiles.end());
    }
    std::ranges::sort(ranks, {}, &RankProfile::rank);
  }
  return jobs;
}

Mishap RemoteJobs::await_mishap() {
  Lock lock(mutex_);
  changed_.wait(lock, [&] { return mishap_.has_value(); });
  return *mishap_;
}

bool RemoteJobs::has_had_mishap() {
  const Lock lock(mutex_);
  return mishap_.has_value();
}

bool RemoteJobs::await_all_over(Clock::duration patience) {
  Lock lock(mutex_);
  return changed_.wait_for(lock, patience, [&] { return !shares_.any_is_live(); });
}

bool RemoteJobs::await_killing(Clock::duration patience) {
  const auto is_wiped_out = [](const auto& each) {
    return each.second->is_over && each.second->ranks.size() > each.second->ended + 1;
  };
  Lock lock(mutex_);
  return changed_.wait_for(lock, patience, [&] {
    return !shares_.any_is_live() || std::ranges::any_of(shares_.by_line(), is_wiped_out);
  });
}

bool RemoteJobs::await_own_node() {
  Lock lock(mutex_);
  changed_.wait(lock, [&] { return own_node_is_over_; });
  return !own_node_had_mishap_;
}

void RemoteJobs::await_other_nodes(bool for_late_ones) {
  Lock lock(mutex_);
  if (for_late_ones) {
    changed_.wait_for(lock, patience_for_late_ones,
                      [&] { return std::ranges::all_of(shares_.jobs(), &SharedJob::is_whole); });
  }
  while (!changed_.wait_for(lock, time_between_signs_of_life,
                            [&] { return !shares_.any_is_live(); })) {
    drop_silent_nodes(lock);
  }
}

void RemoteJobs::release_ranks() {
  const Lock lock(mutex_);
  ranks_are_released_ = true;
  for (const auto& [line, share] : shares_.by_line()) {
    hub_.send(line, Order::release);
  }
}

void RemoteJobs::relay(Printout printout) {
  const Lock lock(mutex_);
  // The same node is the first to be condemned, and so prints before its rank ends the job.
  for (const SharedJob& job : shares_.jobs()) {
    if (const auto share = std::ranges::find_if(job.shares, &Share::is_live);
        share != job.shares.end()) {
      hub_.send(share->line, std::move(printout));
      return;
    }
  }
}

void RemoteJobs::condemn() {
  const Lock lock(mutex_);
  for (const SharedJob& job : shares_.jobs()) {
    if (const auto share = std::ranges::find_if(job.shares, &Share::is_live);
        share != job.shares.end()) {
      hub_.send(share->line, Order::condemn);
    }
  }
}

}  // namespace weft::mpirun
