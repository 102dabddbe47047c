// The wait, test and get-status calls. Each looks for one, any, some or all of its requests to be
// complete; they differ in whether they wait for that, and whether they then end the requests.
#include <mpi-ext.h>

#include <algorithm>
#include <optional>
#include <span>

#include "calls/request.hpp"
#include "mpi/base/codes.hpp"
#include "mpi/base/error_in_status.hpp"
#include "mpi/base/requests.hpp"
#include "mpi/base/status.hpp"
#include "mpi/diagnosis/diagnosis.hpp"
#include "mpi/profile/notes.hpp"
#include "mpi/request/generalized.hpp"
#include "mpi/request/lists.hpp"
#include "mpi/request/scan.hpp"
#include "mpi/request/users_functions.hpp"
#include "mpi/watch/watch.hpp"
#include "p2p/waiting/wait.hpp"

namespace weft {
namespace {

enum class Patience { wait, test };
using ReadHandles = std::span<const MPI_Request>;

/// A request's failure, and the object whose handler is to hear of it.
struct Mishap {
  Failure failure;
  Ref<const ErrorTarget> target;
};
using Result = std::unique_ptr<Mishap>;

[[gnu::cold]] Result mishap_of(const Request& request) {
  return std::make_unique<Mishap>(
      Mishap{*request.failure(), static_cast<const ErrorTarget*>(request.owner.get())});
}

/// For a request that a call has given up on. It stays active.
[[gnu::cold, gnu::noinline]] Result mishap_of_active(const Request& request) {
  const std::string* stall = request.stall();
  return std::make_unique<Mishap>(Mishap{stall != nullptr
                                             ? Failure{MPIX_ERR_PROC_FAILED_PENDING, *stall}
                                             : Failure{MPI_ERR_PENDING, "it is still pending"},
                                         static_cast<const ErrorTarget*>(request.owner.get())});
}

/// Null for a null handle and for an inactive request, which every call passes over.
Request* pending(MPI_Request handle) {
  if (handle == MPI_REQUEST_NULL) {
    return nullptr;
  }
  Request& request = request_from(handle);
  return request.state() != Request::State::inactive ? &request : nullptr;
}

void report_empty(MPI_Status* status) {
  report_outcome({}, status);
  if (status != MPI_STATUS_IGNORE) {
    status->MPI_ERROR = MPI_SUCCESS;
  }
}

[[gnu::cold, gnu::noinline]] void inspect_end(const Request& request) {
  if (under_checker()) {
    end_watch(request);
  }
  if (checking()) {
    check_end(request);
  }
}

/// Reports on a complete request, or one that the call gives up on. Through a handle that may be
/// changed, it also ends a complete one.
template <class Handle>
[[gnu::always_inline]] inline Result conclude(Handle& handle, Request& request,
                                              MPI_Status* status) {
  constexpr bool ends = !std::is_const_v<Handle>;
  if (request.active()) [[unlikely]] {
    return mishap_of_active(request);
  }
  if (request.generalized) [[unlikely]] {
    static_cast<GeneralizedRequest&>(request).query(status);
    if constexpr (ends) {
      static_cast<GeneralizedRequest&>(request).free();
    }
  } else {
    report_outcome(request.outcome, status);
  }
  if (watching()) [[unlikely]] {
    inspect_end(request);
  }
  Result result = request.failure() != nullptr ? mishap_of(request) : nullptr;
  if constexpr (ends) {
    if (profiling) [[unlikely]] {
      note_ended(handle, request);
    }
    if (request.persistent) {
      request.deactivate();
    } else {
      withdraw(handle, request);
    }
  }
  return result;
}

void raise(const Result& result) {
  if (result) [[unlikely]] {
    fail_on(result->target.get(), result->failure.error_class, result->failure.reason);
  }
}

/// Fills an array of statuses in order. Their error fields are set only once a request has failed.
class StatusList {
 public:
  explicit StatusList(MPI_Status* statuses) : statuses_(statuses) {}

  MPI_Status* next() const {
    return statuses_ != MPI_STATUSES_IGNORE ? statuses_ + filled_ : MPI_STATUS_IGNORE;
  }
  int filled() const { return filled_; }

  void add(Result result, int index) {
    if (result || first_) [[unlikely]] {
      add_with_error(std::move(result), index);
    }
    ++filled_;
  }

  void finish() const {
    if (first_) [[unlikely]] {
      fail_in_status();
    }
  }

 private:
  [[noreturn, gnu::cold, gnu::noinline]] void fail_in_status() const {
    throw ErrorInStatus(first_->target.get(), first_index_, first_->failure);
  }

  [[gnu::cold]] void add_with_error(Result result, int index) {
    if (statuses_ != MPI_STATUSES_IGNORE) {
      for (int earlier = 0; !first_ && earlier < filled_; ++earlier) {
        statuses_[earlier].MPI_ERROR = MPI_SUCCESS;
      }
      next()->MPI_ERROR = result
                              ? make_error_code(result->failure.error_class, result->failure.reason)
                              : MPI_SUCCESS;
    }
    if (result && (!first_ || first_->failure.error_class == MPI_ERR_PENDING)) {
      first_ = std::move(result);
      first_index_ = index;
    }
  }

  MPI_Status* statuses_;
  int filled_ = 0;
  Result first_;
  int first_index_ = 0;
};

template <class Condition>
bool await(Patience patience, const char* what, Condition over, const Request* subject = nullptr) {
  if (patience == Patience::wait) {
    wait_until(what, over, subject);
  } else if (!over()) {
    poll();
    return over();
  }
  return true;
}

/// A program may wait again and again for a stalled receive, until a living process matches it.
void match_stalled() {
  if (requests_may_stall) [[unlikely]] {
    poll();
  }
}

/// Looks at every handle, so that a bad one is refused before anything is ended.
bool any_active(ReadHandles handles) {
  Scan scan(handles);
  while (scan.next_complete() != MPI_UNDEFINED) {
  }
  return scan.passed_active();
}

/// A turn of progress ends only so many requests. This takes more turns while they have work, so
/// that a program which loops on a long list need not look through it after each.
void catch_up(ReadHandles handles) {
  constexpr std::size_t requests_per_turn = 128;
  for (std::size_t turns = handles.size() / requests_per_turn; turns > 0 && progress();) {
    --turns;
  }
}

/// The first complete request; MPI_UNDEFINED if none is pending; nothing if all are active.
std::optional<int> first_complete(ReadHandles handles) {
  Scan scan(handles);
  const int first = scan.next_complete();
  return first == MPI_UNDEFINED && scan.passed_active() ? std::nullopt : std::optional(first);
}

/// For a condition on requests that has just been false: it is asked again only after one has
/// ended.
template <class Condition>
auto after_completions(Condition over) {
  return [over, seen = completions]() mutable {
    return std::exchange(seen, completions) != completions && over();
  };
}

std::optional<int> await_first(Patience patience, ReadHandles handles) {
  match_stalled();
  std::optional<int> first = first_complete(handles);
  if (!first) {
    const AwaitedFunctions functions(handles);
    const auto any_complete =
        after_completions([&] { return (first = first_complete(handles)).has_value(); });
    if (patience == Patience::wait) {
      ListedRequests any(handles);
      wait_until("any of its requests", any_complete, &any);
    } else {
      if (!await(patience, "", any_complete)) {
        note_fruitless(handles);
      }
    }
  }
  return first;
}

template <class Handle>
void complete_one(Patience patience, Handle& handle, int& flag, MPI_Status* status) {
  match_stalled();
  Request* request = pending(handle);
  const AwaitedFunctions functions({&handle, 1});
  flag = 1;
  if (request == nullptr) {
    report_empty(status);
  } else if (await(
                 patience, "its request",
                 [&] { return !request->active() || request->stall() != nullptr; }, request)) {
    flag = request->active() ? 0 : 1;
    raise(conclude(handle, *request, status));
  } else {
    flag = 0;
    note_fruitless({&handle, 1});
  }
}

template <class Handle>
void complete_any(Patience patience, std::span<Handle> handles, int& index, int& flag,
                  MPI_Status* status) {
  const std::optional<int> first = await_first(patience, handles);
  flag = first ? 1 : 0;
  index = first.value_or(MPI_UNDEFINED);
  if (index != MPI_UNDEFINED) {
    flag = request_from(handles[index]).active() ? 0 : 1;
    raise(conclude(handles[index], request_from(handles[index]), status));
  } else if (first) {
    report_empty(status);
  }
}

template <class Handle>
void complete_some(Patience patience, std::span<Handle> handles, int& count, int* indices,
                   MPI_Status* statuses) {
  const std::optional<int> first = await_first(patience, handles);
  if (!first || *first == MPI_UNDEFINED) {
    count = first.value_or(0);
    return;
  }
  catch_up(handles);
  // Every handle is checked before any request is ended.
  Scan scan(handles);
  count = 0;
  for (int found = 0; (found = scan.next_complete()) != MPI_UNDEFINED;) {
    indices[count++] = found;
  }
  StatusList list(statuses);
  for (const int index : std::span(indices, count)) {
    list.add(conclude(handles[index], request_from(handles[index]), list.next()), index);
  }
  list.finish();
}

/// Each request is ended as soon as its turn comes, while later ones are still on their way.
template <class Handle>
void complete_all(Patience patience, std::span<Handle> handles, int& flag, MPI_Status* statuses) {
  match_stalled();
  const AwaitedFunctions functions(handles);
  AwaitedList awaited(handles);
  flag = 1;
  if (patience == Patience::wait) {
    std::ranges::for_each(handles, pending);  // Refuses a bad handle before anything is ended.
  } else if (any_active(handles)) {
    const auto none_active = after_completions([&] {
      catch_up(handles);
      return !any_active(handles);
    });
    flag = await(patience, "", none_active) || awaited.gives_up() ? 1 : 0;
  }
  if (flag == 0) {
    note_fruitless(handles);
    return;
  }
  StatusList list(statuses);
  for (Handle& handle : handles) {
    if (Request* request = pending(handle)) {
      if (auto over = [&] { return !request->active(); }; !over() && !spin_briefly(over)) {
        if (patience == Patience::wait) {
          awaited.await(*request);
        }
        flag = request->active() ? 0 : flag;
      }
      Result result = conclude(handle, *request, list.next());
      if (result) [[unlikely]] {
        awaited.note_ended(result->failure);
      }
      list.add(std::move(result), list.filled());
    } else {
      report_empty(list.next());
      list.add(nullptr, list.filled());
    }
  }
  list.finish();
}

}  // namespace

void calls::wait(MPI_Request& request, MPI_Status* status) {
  int flag = 0;
  complete_one(Patience::wait, request, flag, status);
}

void calls::test(MPI_Request& request, int& flag, MPI_Status* status) {
  complete_one(Patience::test, request, flag, status);
}

void calls::request_get_status(MPI_Request request, int& flag, MPI_Status* status) {
  complete_one(Patience::test, std::as_const(request), flag, status);
}

void calls::waitany(int count, MPI_Request requests[], int& index, MPI_Status* status) {
  int flag = 0;
  complete_any(Patience::wait, std::span(requests, count), index, flag, status);
}

void calls::testany(int count, MPI_Request requests[], int& index, int& flag, MPI_Status* status) {
  complete_any(Patience::test, std::span(requests, count), index, flag, status);
}

void calls::request_get_status_any(int count, const MPI_Request requests[], int& index, int& flag,
                                   MPI_Status* status) {
  complete_any(Patience::test, std::span(requests, count), index, flag, status);
}

void calls::waitsome(int incount, MPI_Request requests[], int& outcount, int indices[],
                     MPI_Status statuses[]) {
  complete_some(Patience::wait, std::span(requests, incount), outcount, indices, statuses);
}

void calls::testsome(int incount, MPI_Request requests[], int& outcount, int indices[],
                     MPI_Status statuses[]) {
  complete_some(Patience::test, std::span(requests, incount), outcount, indices, statuses);
}

void calls::request_get_status_some(int incount, const MPI_Request requests[], int& outcount,
                                    int indices[], MPI_Status statuses[]) {
  complete_some(Patience::test, std::span(requests, incount), outcount, indices, statuses);
}

void calls::waitall(int count, MPI_Request requests[], MPI_Status statuses[]) {
  int flag = 0;
  complete_all(Patience::wait, std::span(requests, count), flag, statuses);
}

void calls::testall(int count, MPI_Request requests[], int& flag, MPI_Status statuses[]) {
  complete_all(Patience::test, std::span(requests, count), flag, statuses);
}

void calls::request_get_status_all(int count, const MPI_Request requests[], int& flag,
                                   MPI_Status statuses[]) {
  complete_all(Patience::test, std::span(requests, count), flag, statuses);
}

}  // namespace weft
