// The services with which components wait, hold back sends and hand files on.
#include <sys/timerfd.h>
#include <unistd.h>

#include <filesystem>
#include <weft/descriptor.hpp>

#include "checks/catalog.hpp"
#include "checks/checks.hpp"

namespace weft::selftest {
namespace {

void add_longs(void* from, void* to, int* count, MPI_Datatype* /*type*/) {
  for (int index = 0; index < *count; ++index) {
    static_cast<long*>(to)[index] += static_cast<const long*>(from)[index];
  }
}

/// The slow work that only an errand may do after a completion.
struct SlowWork : weft_errand {
  SlowWork(const weft_operation* user_operation, const weft_datatype* type)
      : weft_errand{[](weft_errand* self) { static_cast<SlowWork*>(self)->work(); }},
        operation(user_operation),
        number(type) {}

  void work() {
    core().progress->run_blocking([](void* cell) { *static_cast<long*>(cell) = 40; }, &result);
    long two = 2;
    const weft_buffer from{&two, 1, number};
    const weft_buffer to{&result, 1, number};
    succeeded(core().data->reduce_openly(operation, &from, &to), "'reduce_openly'");
    ++runs;
  }

  const weft_operation* operation;
  const weft_datatype* number;
  long result = 0;
  int runs = 0;
};

void run_errand(weft_communicator* self, const weft_coll_call& reduction) {
  SlowWork errand(reduction.operation, reduction.send.buffer.type);
  core().progress->add_errand(&errand);
  const weft_wait wait{[](void* work) { return static_cast<SlowWork*>(work)->runs; }, &errand,
                       "an errand"};
  succeeded(core().progress->wait_on(&wait, self, core().communicators->peer(self, 0), 1),
            "'wait_on'");
  succeeded(core().dynamic->wait_for_other_side(&wait), "'wait_for_other_side'");
  core().progress->poll();
  require(errand.runs == 1 && errand.result == 42, "an errand ran {} times, and its result is {}",
          errand.runs, errand.result);
}

/// Nothing but the watch's descriptor ends the sleep.
void wake_by_watch() {
  static bool has_rung = false;
  const Descriptor timer(timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC));
  const itimerspec soon{.it_value = {.tv_nsec = 20'000'000}};
  timerfd_settime(timer.get(), 0, &soon, nullptr);
  weft_progress_hook watch{.poll =
                               [](weft_progress_hook* self) {
                                 std::uint64_t rings = 0;
                                 has_rung = has_rung || read(self->descriptor, &rings, 8) > 0;
                                 return has_rung ? 1 : 0;
                               },
                           .descriptor = timer.get()};
  core().progress->add_watch(&watch);
  wait_inside("a timer", [] { return has_rung; });
  core().progress->remove_hook(&watch);
}

/// No event comes, so only the end of a brief sleep lets the wait see its clock.
void wake_by_clock() {
  weft_progress_hook watch{.poll = [](weft_progress_hook* /*self*/) { return 0; },
                           .arm =
                               [](weft_progress_hook* /*self*/) {
                                 core().progress->sleep_briefly(1'000'000);
                                 return 1;
                               },
                           .descriptor = -1};
  const auto end = std::chrono::steady_clock::now() + std::chrono::milliseconds(20);
  core().progress->add_watch(&watch);
  wait_inside("a brief sleep to end", [&] { return std::chrono::steady_clock::now() > end; });
  core().progress->remove_hook(&watch);
}

/// Rank 0 sends to rank 1 between `hold` and `release`.
void send_while_held(weft_communicator* world, auto hold, auto release) {
  const weft_buffer nothing{nullptr, 0, core().data->byte()};
  Ending ending;
  if (rank == 1) {
    succeeded(ending.await(core().messages->receive(world, 0, 0, &nothing, &ending, nullptr),
                           "a message"),
              "a receive");
  } else if (rank == 0) {
    hold();
    const weft_status answer = core().messages->send(world, 1, 0, &nothing, &ending);
    for (int turn = 0; turn < 100; ++turn) {
      core().progress->poll();
    }
    require(answer == WEFT_PENDING && !ending.has_come(), "a send completed while it was held");
    release();
    succeeded(ending.await(answer, "a send that was held"), "a send");
  }
}

void read_and_take_hints(weft_hints* hints) {
  const weft_hint_services& services = *core().hints;
  std::int64_t number = 0;
  int flag = 0;
  const char* text = hints != nullptr ? services.text(hints, "selftest_number") : nullptr;
  require(text != nullptr && std::string_view(text) == "-17" &&
              services.text(hints, "selftest_absent") == nullptr,
          "an io does not get the hints of its 'open'");
  require(services.integer(hints, "selftest_number", &number) != 0 && number == -17 &&
              services.integer(hints, "selftest_flag", &number) == 0,
          "a hint is read wrongly as a number");
  require(services.boolean(hints, "selftest_flag", &flag) != 0 && flag == 1 &&
              services.boolean(hints, "selftest_number", &flag) == 0,
          "a hint is read wrongly as a boolean");
  require(services.take(hints, "", "1") > 0, "a hint with no key was taken");
  succeeded(services.take(hints, "selftest_number", "16"), "'take'");
}

/// Only an io with another below it can hand a file on.
void hand_on(const weft_io& own, weft_communicator* communicator, const std::string& path) {
  const weft_file_services& files = *core().files;
  weft_io_file* file = nullptr;
  const weft_status opened =
      files.open_next(&own, communicator, path.c_str(), WEFT_IO_WRITE | WEFT_IO_CREATE, &file);
  if (opened == WEFT_ERR_UNSUPPORTED_OPERATION) {
    require(files.remove_next(&own, path.c_str()) == opened, "only 'remove_next' finds a next io");
    return;
  }
  succeeded(opened, "'open_next'");
  succeeded(files.next->set_size(file, 77), "the next io's 'set_size'");
  succeeded(files.next->close(file), "the next io's 'close'");
  require(std::filesystem::file_size(path) == 77, "a file that was handed on has the wrong size");
  succeeded(files.remove_next(&own, path.c_str()), "'remove_next'");
  require(!std::filesystem::exists(path), "a file is still there after 'remove_next'");
}

}  // namespace

void check_progress_services() {
  MPI_Op add = MPI_OP_NULL;
  MPI_Op_create(add_longs, 1, &add);
  long number = 0;
  probe_next_collective(run_errand);
  MPI_Allreduce(MPI_IN_PLACE, &number, 1, MPI_LONG, add, MPI_COMM_SELF);
  MPI_Op_free(&add);
  inside(MPI_COMM_SELF, [](weft_communicator* /*self*/) {
    wake_by_watch();
    wake_by_clock();
  });
}

void check_holds() {
  int token = 0;
  MPI_Sendrecv_replace(&token, 1, MPI_INT, right(), 0, left(), 0, MPI_COMM_WORLD,
                       MPI_STATUS_IGNORE);
  inside(MPI_COMM_WORLD, [](weft_communicator* world) {
    const weft_transport_services& transport = *core().transport;
    weft_peer* peer = core().communicators->peer(world, right());
    weft_endpoint* endpoint = endpoint_for(peer);
    require(transport.peer_left(peer) == 0, "'peer_left' excuses a rank that has not finalized");
    send_while_held(world, transport.hold_output, transport.release_output);
    send_while_held(
        world, [&] { transport.hold_endpoint(endpoint); },
        [&] { transport.release_endpoint(endpoint); });
  });
}

/// Ranks 0 and 1 are each told that the other is lost.
void check_lost_peer() {
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  weft_peer* other = nullptr;
  inside(MPI_COMM_WORLD, [&](weft_communicator* world) {
    other = core().communicators->peer(world, rank == 0 ? 1 : 0);
  });
  MPI_Barrier(MPI_COMM_WORLD);
  // Frames that are still on their way would be dropped.
  ++ledger->signals.step;
  require(wait_outside([] { return ledger->signals.step >= ranks; }), "a barrier does not end");
  if (rank > 1) {
    wait_outside([] { return ledger->signals.passed.load(); });
    return;
  }
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Irecv(nullptr, 0, MPI_BYTE, 1 - rank, 0, MPI_COMM_WORLD, &request);
  inside(MPI_COMM_SELF, [&](weft_communicator* self) {
    static bool watch_was_called = false;
    weft_failure_watch watch{[](weft_failure_watch* /*watch*/) { watch_was_called = true; }};
    const weft_peer_services& peers = *core().peers;
    peers.add_failure_watch(&watch);
    core().transport->connection_failed(other, "the selftest says so");
    core().progress->poll();
    peers.remove_failure_watch(&watch);
    require(watch_was_called, "a failure watch does not hear of a lost peer");
    require(
        peers.failure(other) != nullptr && peers.failed(0) == other && peers.failed(1) == nullptr,
        "'failure' or 'failed' does not name the lost peer");
    require(core().communicators->interruption(self) == WEFT_OK &&
                core().communicators->rank_of(self, other) == -1,
            "a communicator without the lost peer is said to have it, or to be interrupted");
    const weft_wait for_ever{[](void* /*nothing*/) { return 0; }, nullptr, "a lost peer"};
    require(
        core().progress->wait_on(&for_ever, nullptr, other, WEFT_NO_TAG) == WEFT_ERR_PROC_ABORTED,
        "a wait on a lost peer does not fail");
  });
  require_error(MPI_Wait(&request, MPI_STATUS_IGNORE), MPI_ERR_PROC_ABORTED,
                "a receive from a lost peer");
  // MPI_Finalize will end the job, so both must be through by then.
  if (++ledger->signals.step == ranks + 2) {
    ledger->signals.passed = true;
  }
  wait_outside([] { return ledger->signals.passed.load(); });
}

void check_file_services() {
  const std::string path = fmt::format("{}/services.{}", ledger->folder.view(), rank);
  const Hints given({{"selftest_number", "-17"}, {"selftest_flag", "true"}});
  probe_next_open([&](const weft_io& own, weft_communicator* communicator) {
    read_and_take_hints(core().files->hints());
    hand_on(own, communicator, path + ".next");
  });
  MPI_File file = MPI_FILE_NULL;
  MPI_File_open(MPI_COMM_SELF, path.c_str(),
                MPI_MODE_RDWR | MPI_MODE_CREATE | MPI_MODE_DELETE_ON_CLOSE, given.handle, &file);
  Hints::Pairs reported = Hints(MPI_File_get_info, file).pairs();
  require(reported["selftest_number"] == "16" && !reported.contains("selftest_flag"),
          "a file does not report just the hints that were taken");
  MPI_File_close(&file);
}

}  // namespace weft::selftest
