// Starting a job's ranks, signalling them, and judging how each one ended.
#include "job.hpp"

#include <fcntl.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <utility>
#include <weft/naming.hpp>

#include "command/hosts.hpp"
#include "command/variables.hpp"
#include "machine/life.hpp"
#include "machine/rank_environment.hpp"
#include "machine/signals.hpp"
#include "machine/streams.hpp"

namespace weft::mpirun {
namespace {

std::vector<int> program_of_each_rank(const std::vector<Program>& programs) {
  std::vector<int> numbers;
  for (std::size_t number = 0; number < programs.size(); ++number) {
    numbers.insert(numbers.end(), *programs[number].ranks, static_cast<int>(number));
  }
  return numbers;
}

RankSnapshot::Stage stage_in_snapshot(const Rank& rank) {
  if (rank.is_dead) {
    return RankSnapshot::Stage::dead;
  }
  switch (rank.stage) {
    case Rank::Stage::in_mpi:
      return RankSnapshot::Stage::in_mpi;
    case Rank::Stage::finalized:
      return RankSnapshot::Stage::finalized;
    default:
      return RankSnapshot::Stage::outside_mpi;
  }
}

}  // namespace

Job::Job(int number, std::vector<Program> programs, const Site& site, int universe_size)
    : number_(number),
      site_(site),
      programs_(std::move(programs)),
      name_space_(program_of_each_rank(programs_), universe_size),
      id_(stable_hash(name_space_.name())),
      board_(std::make_shared<Board>(count_ranks(programs_))) {
  for (const Program& program : programs_) {
    ranks_.insert(ranks_.end(), *program.ranks, {.program = static_cast<int>(paths_.size())});
    paths_.push_back(find_program(program, environment_of(program)));
  }
}

Environment Job::environment_of(const Program& program) const {
  Environment environment = site_.environment;
  for (const std::string& name : withheld_variables(program, site_.command)) {
    environment.erase(name);
  }
  if (program.directory.starts_with('/')) {
    environment["PWD"] = program.directory;
  } else if (!program.directory.empty()) {
    environment.erase("PWD");
  }
  for (const Assignment& variable : program.environment) {
    environment[variable.name] = variable.value;
  }
  return environment;
}

Origin Job::origin_of(int index) const {
  static const std::string host = own_host_name();
  return {.job = number_,
          .rank = index,
          .job_size = static_cast<int>(size()),
          .host = host,
          .pid = ranks_[index].pid};
}

/// All files are made first, so that no rank starts if one cannot be.
std::vector<std::vector<Route>> Job::make_routes(Routing& routing) const {
  std::vector<std::vector<Route>> routes;
  for (int index = 0; index < size(); ++index) {
    for (const Route& route : routes.emplace_back(routing.routes(origin_of(index)))) {
      if (route.file != nullptr && route.file->creation_error() != 0) {
        give_up(failed, "cannot make {} for the job's output: {}", route.file->path(),
                system_reason(route.file->creation_error()));
      }
    }
  }
  return routes;
}

void Job::start(Output& output, Routing& routing, const std::vector<Cpus>& binding,
                std::optional<int> input_rank) {
  const Descriptor no_input(open("/dev/null", O_RDONLY | O_CLOEXEC));
  const Cpus all = site_.command.binding.cpu_list.empty() ? Cpus() : site_.cpus;
  std::vector<std::vector<Route>> routes = make_routes(routing);
  const int ranks = static_cast<int>(size());
  for (int index = 0; index < ranks; ++index) {
    Rank& rank = ranks_[index];
    const Program& program = programs_[rank.program];
    Environment environment = name_space_.admit(index);
    environment[board_variable] = board_->address();
    environment.merge(environment_of(program));
    set_for_other_families(environment, {index, ranks, index, ranks, site_.universe_size},
                           site_.command.abi);
    site_.trap.set_in(environment);

    const Descriptor input = index == input_rank ? share_standard_input() : Descriptor();
    std::vector<Pipe> pipes;
    for (const Route& route : routes[index]) {
      pipes.push_back(route.file != nullptr ? make_pipe() : make_pipe_towards(route.destination));
    }
    rank.pid = site_.starter.start(
        {.path = paths_[rank.program],
         .program = program,
         .environment = environment,
         .standard_streams = {input ? input.get() : no_input.get(), pipes.front().writer.get(),
                              pipes.back().writer.get()},
         .cpus = binding.empty() ? all : binding[index]});
    rank.running = rank.group_exists = true;
    for (std::size_t stream = 0; stream < pipes.size(); ++stream) {
      Route& route = routes[index][stream];
      route.label = routing.label(origin_of(index), route.destination);
      output.connect(std::move(pipes[stream].reader), std::move(route));
    }
  }
}

Rank* Job::find_running(pid_t pid) {
  const auto found = std::find_if(ranks_.begin(), ranks_.end(), [&](const Rank& rank) {
    return rank.running && rank.pid == pid;
  });
  return found == ranks_.end() ? nullptr : &*found;
}

void Job::signal(int number, std::span<const pid_t> spared) const {
  for (const Rank& rank : ranks_) {
    if (std::ranges::count(spared, rank.pid) == 0) {
      signal(rank, number);
    }
  }
}

void Job::signal(const Rank& rank, int number) {
  // A rank that has moved to another group is still ours.
  if (rank.running && getpgid(rank.pid) != rank.pid) {
    kill(rank.pid, number);
  }
  if (rank.group_exists) {
    killpg(rank.pid, number);
  }
}

std::vector<pid_t> Job::dying_ranks() const {
  std::vector<pid_t> dying;
  for (int index = 0; index < size(); ++index) {
    const Rank& rank = ranks_[index];
    if (!rank.running || rank.is_dead || rank.stage == Rank::Stage::aborted) {
      continue;
    }
    // Behind a script or a container's runtime, the program is another process. If we cannot tell
    // which, it may be dead.
    const pid_t program = rank.stage == Rank::Stage::in_mpi ? board_->pid_of(index) : rank.pid;
    if (life_of(rank.pid) != Life::alive ||
        (program != rank.pid && life_of(program) != Life::alive)) {
      dying.push_back(rank.pid);
    }
  }
  return dying;
}

void Job::note_death(int index) {
  ranks_.at(index).is_dead = true;
  board_->note_death(index);
  name_space_.note_death(index);
}

bool Job::is_running() const {
  return std::any_of(ranks_.begin(), ranks_.end(), [](const Rank& rank) { return rank.running; });
}

bool Job::has_processes() {
  bool found = false;
  for (Rank& rank : ranks_) {
    // Once a group is empty its number may become somebody else's, so it is never looked at again.
    rank.group_exists = rank.group_exists && (rank.running || killpg(rank.pid, 0) == 0);
    found = found || rank.running || rank.group_exists;
  }
  return found;
}

NodeJob Job::as_watched() const {
  NodeJob job{id_, number_, static_cast<int>(size()), board_};
  job.ranks.reserve(size());
  for (int index = 0; index < size(); ++index) {
    const Rank& rank = ranks_[index];
    job.ranks.push_back({index, &board_->notice(index), rank.pid, stage_in_snapshot(rank),
                         rank.running && !rank.is_dead});
  }
  return job;
}

std::string Job::describe(const Rank& rank) const {
  const std::string& path = programs_[rank.program].arguments.front();
  return fmt::format("rank {}{} ({})", &rank - ranks_.data(), job_label(number_),
                     path.substr(path.rfind('/') + 1));
}

std::string Job::attribute(int rank, const std::string& line) const {
  const std::string who = describe(ranks_.at(rank));
  if (line.empty()) {
    return fmt::format("weft: {} aborted the job", who);
  }
  const std::string start = fmt::format("weft: rank {}:", rank);
  return number_ > 1 && line.starts_with(start)
             ? fmt::format("weft: {}:{}", who, line.substr(start.size()))
             : line;
}

std::optional<Failure> Job::judge_exit(const Rank& rank, int wait_status) const {
  // Behind a container's runtime or a shell, a crash shows as an exit status.
  const int index = static_cast<int>(&rank - ranks_.data());
  const std::string crash = board_->crash(index);
  if (WIFSIGNALED(wait_status)) {
    return Failure(signalled + WTERMSIG(wait_status),
                   fmt::format("{} {}{}", describe(rank), describe_death(wait_status), crash));
  }
  const int status = WEXITSTATUS(wait_status);
  const bool in_mpi = rank.stage == Rank::Stage::in_mpi;
  if (status == 0 && !in_mpi) {
    return std::nullopt;
  }
  if (const pid_t program = board_->pid_of(index);
      status == 0 && program != 0 && program != rank.pid) {
    // The script's status says nothing of how its program has fared, which may even still run.
    return Failure(
        failed,
        fmt::format(
            "{} has ended, but its program did not call MPI_Finalize, and may have been killed{}",
            describe(rank), crash));
  }
  return Failure(status == 0 ? failed : status,
                 fmt::format("{} exited with status {}{}{}", describe(rank), status,
                             in_mpi ? " without calling MPI_Finalize" : "", crash));
}

std::optional<Failure> Job::judge_absence() const {
  const auto absent = std::find_if(ranks_.begin(), ranks_.end(), [](const Rank& rank) {
    return !rank.running && rank.stage == Rank::Stage::started;
  });
  const bool awaited = std::any_of(ranks_.begin(), ranks_.end(), [](const Rank& rank) {
    return rank.stage == Rank::Stage::in_mpi;
  });
  if (absent == ranks_.end() || !awaited) {
    return std::nullopt;
  }
  return Failure(failed, fmt::format("{} exited without calling MPI_Init, where other ranks wait "
                                     "for it",
                                     describe(*absent)));
}

void Job::note_arrival(int index) {
  ranks_.at(index).has_arrived = true;
  if (answer_ && std::ranges::all_of(ranks_, &Rank::has_arrived)) {
    std::exchange(answer_, std::nullopt)->started(name_space());
  }
}

void Job::call_off(const std::string& problem) {
  if (answer_) {
    called_off_ = true;
    signal(SIGKILL);
    std::exchange(answer_, std::nullopt)->refused(problem);
  }
}

}  // namespace weft::mpirun
