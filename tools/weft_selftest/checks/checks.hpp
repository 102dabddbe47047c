// What the checks have in common. Most are plain MPI, and meet the component under test because it
// has the highest priority. Those that MPI cannot express run `inside` the library.
#pragma once

#include <fmt/core.h>
#include <mpi.h>

#include <chrono>
#include <map>
#include <string>
#include <vector>

#include "relay/relay.hpp"

namespace weft::selftest {

/// These are set before a check starts.
inline int rank = 0;
inline int ranks = 1;
inline Ledger* ledger = nullptr;
/// The words that start this check's ranks.
inline std::vector<std::string> command_line;

inline int right() {
  return (rank + 1) % ranks;
}

inline int left() {
  return (rank + ranks - 1) % ranks;
}

/// Whether there is a component under test, and it has opened in this process.
bool subject_is_open();

/// Fails the check, and names the component under test.
[[noreturn]] void fail_check(std::string_view problem);

template <class... Arguments>
void require(bool holds, fmt::format_string<Arguments...> problem, Arguments&&... arguments) {
  if (!holds) {
    fail_check(fmt::format(problem, std::forward<Arguments>(arguments)...));
  }
}

/// Requires that an MPI call, whose errors return, gave one of this class.
void require_error(int code, int wanted_class, std::string_view call);

/// Requires that a service or an entry did not fail, and passes its answer on.
weft_status succeeded(weft_status status, std::string_view call);

using Numbers = std::vector<long>;
using Bytes = std::vector<unsigned char>;

Numbers counting(std::size_t count, long first, long step = 1);
/// Bytes with no short period, which differ from seed to seed.
Bytes pattern(std::size_t size, std::size_t seed);

template <class Container>
weft_run run_of(Container& items) {
  return {items.data(), items.size() * sizeof items[0]};
}

MPI_Datatype committed_vector(int count, int length, int stride, MPI_Datatype item);

/// A component may leave a communicator's first calls to others.
void warm_up(MPI_Comm communicator);

/// Owns an MPI_Info.
class Hints {
 public:
  using Pairs = std::map<std::string, std::string>;

  explicit Hints(const Pairs& pairs);
  /// Takes what MPI_File_get_info or MPI_Comm_get_info gives.
  template <class Handle>
  Hints(int (*get_info)(Handle, MPI_Info*), Handle object) {
    get_info(object, &handle);
  }
  Hints(const Hints&) = delete;
  Hints& operator=(const Hints&) = delete;
  ~Hints() { MPI_Info_free(&handle); }

  Pairs pairs() const;

  MPI_Info handle = MPI_INFO_NULL;
};

/// Collective. Runs `body` inside the library, with the communicator as components know it.
void inside(MPI_Comm communicator, const std::function<void(weft_communicator*)>& body);
/// A committed type as components know it. It lasts as long as the handle.
const weft_datatype* plain_type(MPI_Datatype type);

/// Drives progress, inside the library, until `over()`.
void wait_inside(const char* what, std::function<bool()> over);

/// The end of an operation that a check starts inside the library.
class Ending : public weft_completion {
 public:
  Ending();
  /// Takes the answer of the starting call, and waits for the completion if that is to come.
  weft_status await(weft_status answer, const char* what);
  bool has_come() const { return status_ != WEFT_PENDING; }

 private:
  weft_status status_ = WEFT_PENDING;
};

/// When to give up waiting from now on, in time to say why: after half of the job's time.
std::chrono::steady_clock::time_point patience_limit();

/// Calls no MPI, and gives up at the patience limit. Returns whether `over()`.
bool wait_outside(const std::function<bool()>& over);

}  // namespace weft::selftest
