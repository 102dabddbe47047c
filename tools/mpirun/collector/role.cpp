// Leaving the rank that started us, and running the node's part and perhaps the root's.
#include "collector/role.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/socket.h>

#include <csignal>
#include <cstring>
#include <ctime>
#include <fstream>
#include <future>
#include <thread>
#include <weft/process.hpp>

#include "collector/node.hpp"
#include "collector/root/cluster_root.hpp"
#include "machine/streams.hpp"
#include "mca/report.hpp"
#include "profile/reports/publish.hpp"
#include "support/text.hpp"
#include "watch/background.hpp"

namespace weft::mpirun {
namespace {

/// Sends SIGCONT unless it is put off in time. A collector that stayed stopped would outlive its
/// job, and the root would keep the launcher waiting for its standard error.
class Reviver {
 public:
  Reviver() {
    sigevent event{};
    event.sigev_notify = SIGEV_SIGNAL;
    event.sigev_signo = SIGCONT;
    exists_ = timer_create(CLOCK_MONOTONIC, &event, &timer_) == 0;
  }

  void put_off() const {
    const itimerspec time{.it_interval = {}, .it_value = {.tv_sec = 1, .tv_nsec = 500'000'000}};
    if (exists_) {
      timer_settime(timer_, 0, &time, nullptr);
    }
  }

 private:
  timer_t timer_{};
  bool exists_ = false;
};

collector::Charge read_charge(const Descriptor& starter) {
  std::vector<std::byte> packet(collector::longest_packet);
  const ssize_t size = recv(starter.get(), packet.data(), packet.size(), MSG_DONTWAIT);
  if (size <= 0) {
    give_up(wrong_usage, "{} is only for Weft's library to use", collector::role_option);
  }
  return collector::Charge::decode(std::span(packet).first(size));
}

Names command_of(pid_t process) {
  std::ifstream file(fmt::format("/proc/{}/cmdline", process));
  Names words;
  for (std::string word; std::getline(file, word, '\0');) {
    words.push_back(word);
  }
  return words;
}

/// The rank may be bound to one core, and need few descriptors.
void shed_limits_of_rank() {
  cpu_set_t all;
  std::memset(&all, 0xff, sizeof all);
  sched_setaffinity(0, sizeof all, &all);
  allow_many_descriptors();
}

/// A rank's abort may follow, after which srun drops what is still on its way.
void say(const std::string& lines) {
  constexpr std::chrono::milliseconds time_to_forward{50};
  write_all(STDERR_FILENO, lines + "\n");
  std::this_thread::sleep_for(time_to_forward);
}

/// The job has started, so all that can be done is to say it early.
void warn_of_unwritable_files() {
  try {
    check_writable(wanted_profile_output());
  } catch (const Failure& failure) {
    warn(failure.what());
  }
}

struct OwnRoot {
  Descriptor socket{};
  std::string address{};
  std::future<void> finished{};
  ClusterRoot* root = nullptr;
};

OwnRoot start_root(const collector::Charge& charge, Names command) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    give_up(failed, "a collector cannot make its socket: {}", system_reason());
  }
  RootPort port = charge.has_launcher ? RootPort::open() : RootPort::open_on_loopback();
  OwnRoot own{Descriptor(ends[0]), port.address()};
  static auto* const root = new ClusterRoot(
      std::move(port), Descriptor(ends[1]),
      {.command = std::move(command), .is_profiled = charge.is_profiled, .say = say});
  if (charge.is_profiled) {
    warn_of_unwritable_files();
  }
  std::packaged_task<void()> finish([] { root->finish_with_own_node(); });
  own.root = root;
  own.finished = finish.get_future();
  in_background(std::move(finish));
  return own;
}

/// Whoever reads rank 0's standard error waits for its end, which must not come later for our sake.
void give_back_standard_error(ClusterRoot& root, bool after_mishap) {
  in_background([&root, after_mishap] {
    root.stop_printing(after_mishap);
    dup2(Descriptor(open("/dev/null", O_WRONLY | O_CLOEXEC)).get(), STDERR_FILENO);
  });
}

}  // namespace

void become_collector() {
  Descriptor starter(collector::starter_descriptor);
  const collector::Charge charge = read_charge(starter);
  const pid_t rank = far_end_of(starter.get()).value_or(ucred{}).pid;
  Names command = charge.is_root ? command_of(rank) : Names();
  // The program may wait for all of its children.
  if (getppid() == rank && fork() != 0) {
    _exit(0);
  }
  const Reviver reviver;
  reviver.put_off();
  // Slurm sends a job's signals to all of its processes. Of those, only SIGTERM means anything
  // here.
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, nullptr);
  Signals signals;
  shed_limits_of_rank();

  OwnRoot root = charge.is_root ? start_root(charge, std::move(command)) : OwnRoot();
  static auto* const node = new Node(charge, std::move(starter), std::move(root.socket));
  node->introduce(root.address);
  bool borrows_stream = charge.is_root && !charge.is_profiled;
  for (bool goes_on = true; goes_on;) {
    goes_on = node->serve(signals);
    reviver.put_off();
    if (node->starter_has_gone() && std::exchange(borrows_stream, false)) {
      give_back_standard_error(*root.root, node->has_had_mishap());
    }
  }
  node->leave();
  while (root.finished.valid() &&
         root.finished.wait_for(std::chrono::milliseconds(500)) == std::future_status::timeout) {
    reviver.put_off();
  }
  _exit(0);
}

}  // namespace weft::mpirun
