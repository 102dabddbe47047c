// The mutexes behind the calls that any thread may make.
#include "mpi/base/locks.hpp"

#include <mutex>
#include <utility>

#include "support/immortal.hpp"

namespace weft {
namespace {

constinit Immortal<std::mutex> anytime_mutex;
constinit Immortal<std::recursive_mutex> tables_mutex;
constinit thread_local bool holds_anytime_mutex = false;
constinit thread_local const char* call_beside = nullptr;

void lock_anytime() {
  anytime_mutex->lock();
  holds_anytime_mutex = true;
}

void unlock_anytime() {
  holds_anytime_mutex = false;
  anytime_mutex->unlock();
}

}  // namespace

AnytimeLock::AnytimeLock() : taken_(gate_mode != GateMode::locked && !holds_anytime_mutex) {
  if (taken_) {
    lock_anytime();
  }
}

AnytimeLock::~AnytimeLock() {
  if (taken_) {
    unlock_anytime();
  }
}

AnytimeLock::Pause::Pause() : was_held_(holds_anytime_mutex) {
  if (was_held_) {
    unlock_anytime();
  }
}

AnytimeLock::Pause::~Pause() {
  if (was_held_) {
    lock_anytime();
  }
}

Beside::Beside(const char* call) : outer_(std::exchange(call_beside, call)) {
  if (gate_mode == GateMode::locked || current_call != nullptr) {
    inside_.emplace(call);
  }
}

Beside::~Beside() {
  call_beside = outer_;
}

const char* call_in_progress() {
  return current_call != nullptr ? current_call : call_beside;
}

TablesLock::TablesLock() {
  tables_mutex->lock();
}

TablesLock::~TablesLock() {
  tables_mutex->unlock();
}

}  // namespace weft
