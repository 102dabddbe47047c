// The threads of this process, as /proc shows them.
#include "system/threads.hpp"

#include <dirent.h>
#include <pthread.h>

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
  const std::string tasks = "/proc/self/task/";
  const std::unique_ptr<DIR, int (*)(DIR*)> threads(opendir(tasks.c_str()), closedir);
  std::size_t count = 0;
  while (const dirent* entry = threads ? readdir(threads.get()) : nullptr) {
    count += entry->d_name[0] != '.' && classify(tasks + entry->d_name) == kind ? 1 : 0;
  }
  return count;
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
