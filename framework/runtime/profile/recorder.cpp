// The entrance of a profiled rank: two readings of the clock, and two looks into tables, for each
// call.
#include "runtime/profile/recorder.hpp"

#include <pthread.h>

#include <bit>
#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <new>
#include <utility>

#include "runtime/launcher/job.hpp"
#include "runtime/profile/places.hpp"

namespace weft {
namespace {

/// Over all the ranks of a job.
constexpr std::uint32_t events_in_a_trace = 1 << 20;
/// About 50 ms.
constexpr Ticks longest_between_censuses = 1 << 27;
/// About 20 us, in which no library is unloaded and another loaded.
constexpr Ticks quickest_reload = 50'000;

struct PrivateCall {
  CallAccount account;
  const char* name;
  const void* frame;
  bool awaits_python_line;
};

/// The part of a thread's state that only this process needs.
struct ThreadState {
  Ledger::Thread* shared;
  Ticks last_return;
  /// The number of its latest event, plus one.
  std::uint64_t last_event;
  /// Calls that are nested too deeply to be counted.
  int too_deep;
  /// Whether its latest call was a poll in vain.
  bool is_polling;
  std::array<PrivateCall, std::tuple_size_v<decltype(Ledger::Thread::calls)>> calls;
};

[[gnu::tls_model("initial-exec")]] constinit thread_local ThreadState* own_state = nullptr;

/// Zeros are a valid start.
class Recorder {
 public:
  void start(Ledger& ledger, bool traces, TransportCensus census);
  Ledger& ledger() const { return *ledger_; }

  void open_call(Ticks now, const void* caller, const void* frame);
  /// Of this thread's calls, the innermost.
  void close_call(ThreadState& thread, Ticks now);
  std::uint32_t settle_place(ThreadState& thread);
  std::uint32_t tally_for(std::uint32_t place, const Dependence& dependence, bool in_vain);
  [[gnu::cold]] void take_census(Ticks now);

 private:
  struct TallyKey {
    std::uint64_t hash() const {
      return (dependence.party + dependence.peer) * 16411 + std::uint64_t{place} * 2 +
             (in_vain ? 1 : 0);
    }
    bool operator==(const TallyKey&) const = default;

    std::uint32_t place;
    bool in_vain;
    Dependence dependence;
  };

  [[gnu::cold]] ThreadState* admit_thread(Ticks now);
  [[gnu::cold]] std::uint32_t add_tally(TallyKey key);
  void add_event(ThreadState& thread, Ledger::Event event, bool in_vain);

  Ledger* ledger_;
  TransportCensus census_;
  Ticks next_census_;
  /// When the last thread left MPI.
  Ticks emptied_;
  pthread_key_t departure_;
  /// By place. Most often its next call has the same tally.
  std::array<std::uint16_t, Ledger::most_places> last_tallies_;
  Places places_;
  BoundedMap<TallyKey, std::uint32_t, Ledger::most_tallies> tallies_;
  std::array<ThreadState, std::tuple_size_v<decltype(Ledger::threads)>> threads_;
};

constinit Recorder* recorder = nullptr;

void Recorder::start(Ledger& ledger, bool traces, TransportCensus census) {
  ledger_ = &ledger;
  census_ = census;
  pthread_key_create(&departure_, [](void* state) {
    own_state = nullptr;
    static_cast<ThreadState*>(state)->shared->taken = false;
  });
  ledger.rank = job().rank();
  ledger.ranks = job().ranks;
  ledger.host = add_text(ledger, job().host_name);
  ledger.program = add_text(ledger, program_invocation_name);
  if (traces) {
    ledger.event_limit =
        std::clamp(std::bit_floor(events_in_a_trace / job().ranks), 16U, Ledger::most_events);
  }
  ledger.ticker = Ticker::best();
  const Ticker::Reading now = ledger.ticker.beside_monotonic_time();
  ledger.started_calendar =
      std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
  ledger.started_monotonic = now.time;
  ledger.started = now.ticks;
  admit_thread(now.ticks);
}

/// A thread takes the place of one that has ended.
ThreadState* Recorder::admit_thread(Ticks now) {
  for (std::size_t index = 0; index < threads_.size(); ++index) {
    if (Ledger::Thread& shared = ledger_->threads[index]; !shared.taken.exchange(true)) {
      ledger_->threads_seen = std::max<int>(ledger_->threads_seen, index + 1);
      own_state = &threads_[index];
      *own_state = {.shared = &shared, .last_return = now};
      pthread_setspecific(departure_, own_state);
      break;
    }
  }
  return own_state;
}

void Recorder::open_call(Ticks now, const void* caller, const void* frame) {
  ThreadState* thread = own_state != nullptr ? own_state : admit_thread(now);
  if (thread == nullptr) [[unlikely]] {
    return;
  }
  std::uint32_t& depth = thread->shared->depth;
  // An error handler may have left a call by longjmp.
  while (depth > 0 && thread->calls[depth - 1].frame <= frame) {
    thread->too_deep = 0;
    close_call(*thread, now);
  }
  if (depth >= thread->calls.size()) [[unlikely]] {
    ++thread->too_deep;
    return;
  }
  const bool has_paused = now - thread->last_return > quickest_reload;
  const Places::Site& site = places_.site_of(*ledger_, current_call, caller, frame, has_paused);
  __builtin_prefetch(&ledger_->tallies[last_tallies_[site.place]], 1);
  Ledger::OpenCall& open = thread->shared->calls[depth];
  open = {.place = site.place, .start = now};
  thread->calls[depth] = {.account = {.dependence = &open.dependence},
                          .name = current_call,
                          .frame = frame,
                          .awaits_python_line = site.kind == Places::Site::Kind::mpi4py};
  if (depth++ == 0) {
    open.ticks_before = now - thread->last_return;
    if (ledger_->threads_inside++ == 0) {
      ledger_->inside_since = std::max(now, emptied_);
    }
  }
}

std::uint32_t Recorder::settle_place(ThreadState& thread) {
  PrivateCall& call = thread.calls[thread.shared->depth - 1];
  std::uint32_t& place = thread.shared->calls[thread.shared->depth - 1].place;
  if (call.awaits_python_line) [[unlikely]] {
    call.awaits_python_line = false;
    place = places_.place_in_python(*ledger_, call.name, place);
  }
  return place;
}

void Recorder::close_call(ThreadState& thread, Ticks now) {
  const std::uint32_t place = settle_place(thread);
  const std::uint32_t depth = --thread.shared->depth;
  const Ledger::OpenCall& open = thread.shared->calls[depth];
  const CallAccount& account = thread.calls[depth].account;
  const std::uint32_t index = tally_for(place, open.dependence, account.in_vain);
  Ledger::Tally& tally = ledger_->tallies[index];
  ++tally.count;
  tally.bytes += account.bytes;
  tally.ticks += now - open.start - open.ticks_nested;
  // What came before the first of several polls in vain was work, and not waiting.
  const bool starts_polling = !std::exchange(thread.is_polling, account.in_vain) && account.in_vain;
  ledger_->tallies[starts_polling ? tally_for(place, open.dependence, false) : index]
      .ticks_before += open.ticks_before;
  if (account.shipment) {
    count_shipment(*account.shipment);
  }
  if (ledger_->event_limit != 0) {
    add_event(
        thread,
        {static_cast<std::uint16_t>(index), static_cast<std::uint16_t>(&thread - threads_.data()),
         open.start, now, static_cast<std::uint64_t>(account.bytes)},
        account.in_vain);
  }
  if (depth > 0) [[unlikely]] {
    thread.shared->calls[depth - 1].ticks_nested += now - open.start;
    return;
  }
  thread.last_return = now;
  if (--ledger_->threads_inside == 0) {
    emptied_ = std::max(now, ledger_->inside_since);
    ledger_->ticks_inside += emptied_ - ledger_->inside_since;
  }
  if (now > next_census_) [[unlikely]] {
    take_census(now);
  }
}

std::uint32_t Recorder::tally_for(std::uint32_t place, const Dependence& dependence, bool in_vain) {
  std::uint16_t& last = last_tallies_[place];
  if (const Ledger::Tally& tally = ledger_->tallies[last];
      tally.count != 0 && tally.place == place && tally.in_vain == in_vain &&
      tally.dependence == dependence) {
    return last;
  }
  const TallyKey key{place, in_vain, dependence};
  const std::uint32_t* known = tallies_.find(key);
  return last = known != nullptr ? *known : add_tally(key);
}

std::uint32_t Recorder::add_tally(TallyKey key) {
  // Each place may yet need its two tallies that name nobody.
  if (tallies_.room() <= std::size_t{2} * Ledger::most_places) {
    key.dependence = {};
    if (const std::uint32_t* known = tallies_.find(key)) {
      return *known;
    }
  }
  return tallies_.add(
      key, ledger_->tallies.add(
               {.place = key.place, .in_vain = key.in_vain, .dependence = key.dependence}));
}

/// Polls in vain that follow each other are one event, or they would leave room for no other.
void Recorder::add_event(ThreadState& thread, Ledger::Event event, bool in_vain) {
  if (in_vain && thread.last_event != 0) {
    Ledger::Event& last = ledger_->events[ledger_->slot_of_event(thread.last_event - 1)];
    if (last.tally == event.tally && last.thread == event.thread) {
      last.end = event.end;
      return;
    }
  }
  ledger_->events[ledger_->slot_of_event(ledger_->event_count)] = event;
  thread.last_event = ++ledger_->event_count;
}

/// Often at first, so that a job which is soon cut short has one too.
void Recorder::take_census(Ticks now) {
  census_(ledger_->transports);
  next_census_ = now + std::min((now - ledger_->started) / 4, longest_between_censuses);
}

/// Null outside a call that is counted.
ThreadState* thread_in_call() {
  return own_state != nullptr && own_state->shared->depth > 0 && own_state->too_deep == 0
             ? own_state
             : nullptr;
}

[[gnu::flatten]] void enter_counted(const char* outer_call, const void* caller) {
  const Ticks now = recorder->ledger().ticker.now();
  if (gate_mode != GateMode::open) {
    enter_gate(outer_call);
  }
  if (profiling) {
    recorder->open_call(now, caller, __builtin_dwarf_cfa());
  }
}

[[gnu::flatten]] void leave_counted(const char* outer_call) {
  if (profiling && own_state != nullptr && own_state->too_deep > 0) [[unlikely]] {
    --own_state->too_deep;
  } else if (ThreadState* thread = profiling ? thread_in_call() : nullptr) {
    recorder->close_call(*thread, recorder->ledger().ticker.now());
  }
  if (gate_mode != GateMode::open) {
    leave_gate(outer_call);
  }
}

}  // namespace

CallAccount& call_account() {
  static constinit Dependence nobodys_dependence;
  static constinit CallAccount nobodys{.dependence = &nobodys_dependence};
  ThreadState* thread = thread_in_call();
  return thread != nullptr ? thread->calls[thread->shared->depth - 1].account : nobodys;
}

std::optional<std::uint32_t> place_of_call() {
  ThreadState* thread = thread_in_call();
  return thread != nullptr ? std::optional(recorder->settle_place(*thread)) : std::nullopt;
}

void count_shipment(Shipment shipment) {
  Ledger& ledger = recorder->ledger();
  Ledger::Flow& flow =
      ledger.flows()[shipment.to != Dependence::nobody ? shipment.to : ledger.ranks];
  ++flow.messages;
  flow.bytes += shipment.bytes;
  ++ledger.sizes[std::bit_width(static_cast<std::uint64_t>(shipment.bytes))];
}

void credit_bytes(std::uint32_t place, std::int64_t bytes) {
  recorder->ledger().tallies[recorder->tally_for(place, {}, false)].bytes += bytes;
}

void note_abort() {
  if (profiling) {
    recorder->ledger().aborted = true;
  }
}

void start_recording(Ledger& ledger, bool traces, TransportCensus census) {
  // Its tables are large, and calloc leaves their pages untouched.
  recorder = static_cast<Recorder*>(std::calloc(1, sizeof(Recorder)));
  if (recorder == nullptr) {
    throw std::bad_alloc();
  }
  recorder->start(ledger, traces, census);
  entrance = {.attended = true, .enter = enter_counted, .leave = leave_counted};
  profiling = true;
}

void pause_recording() {
  if (!profiling) {
    return;
  }
  const Ticks now = recorder->ledger().ticker.now();
  while (ThreadState* thread = thread_in_call()) {
    recorder->close_call(*thread, now);
  }
  recorder->take_census(now);
  recorder->ledger().finalized = now;
  profiling = false;
}

void resume_recording() {
  if (recorder != nullptr) {
    recorder->ledger().finalized = 0;
    profiling = true;
  }
}

}  // namespace weft
