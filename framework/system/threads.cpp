// The threads of this process, as /proc shows them.
#include "system/threads.hpp"

#include <dirent.h>
#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <fstream>
#include <memory>
#include <weft/library_start.hpp>

namespace weft {
namespace {

/// It travels as the value of a thread's key, and then as the watcher's argument.
using IsIdle = bool (*)();

enum class Thread { programs, librarys, ended };

Thread classify(const std::string& folder) {
  std::ifstream status(folder + "/status");
  std::uint64_t blocked = 0;
  for (std::string word; status >> word;) {
    if (word == "State:" && status >> word && word == "Z") {
      return Thread::ended;
    }
    if (word == "SigBlk:" && status >> std::hex >> blocked) {
      break;
    }
  }
  return LibrarySignals::marks_library_thread(blocked) ? Thread::librarys : Thread::programs;
}

std::size_t count_threads(Thread kind) {
  return std::ranges::count(
      thread_ids(), kind, [](int id) { return classify("/proc/self/task/" + std::to_string(id)); });
}

void* await_last_thread(void* is_idle) {
  // A listing can miss a thread while others end.
  for (int empty_looks = 0; empty_looks < 3; usleep(50'000)) {
    const bool empty = classify("/proc/self") == Thread::ended &&
                       count_threads(Thread::programs) == 0 && reinterpret_cast<IsIdle>(is_idle)();
    empty_looks = empty ? empty_looks + 1 : 0;
  }
  std::exit(0);
}

void on_thread_end(void* is_idle) {
  static constinit std::atomic_flag watching;
  if (count_threads(Thread::librarys) > 0 && !watching.test_and_set()) {
    const LibrarySignals signals;
    pthread_t watcher{};
    pthread_create(&watcher, nullptr, await_last_thread, is_idle);
  }
}

}  // namespace

int own_thread_id() {
  [[gnu::tls_model("initial-exec")]] static constinit thread_local int id = 0;
  return id = id != 0 ? id : gettid();
}

std::vector<int> thread_ids() {
  const std::unique_ptr<DIR, int (*)(DIR*)> threads(opendir("/proc/self/task"), closedir);
  std::vector<int> ids;
  while (const dirent* entry = threads ? readdir(threads.get()) : nullptr) {
    if (entry->d_name[0] != '.') {
      ids.push_back(static_cast<int>(std::strtol(entry->d_name, nullptr, 10)));
    }
  }
  std::ranges::sort(ids);
  return ids;
}

bool is_library_thread(int process, int thread) {
  return classify("/proc/" + std::to_string(process) + "/task/" + std::to_string(thread)) ==
         Thread::librarys;
}

std::size_t count_program_threads() {
  return count_threads(Thread::programs);
}

void exit_with_last_thread(bool (*is_idle)()) {
  static pthread_key_t key;
  static const bool has_key = pthread_key_create(&key, on_thread_end) == 0;
  if (has_key) {
    pthread_setspecific(key, reinterpret_cast<void*>(is_idle));
  }
}

}  // namespace weft
