// Conveniences for C++ on either side of the plugin boundary: the host, and turning statuses into
// exceptions and back. Every shared object that includes this has its own copy of each.
#pragma once

#include <weft/component.h>
#include <weft/services/progress.h>
#include <weft/services/report.h>

#include <exception>
#include <type_traits>
#include <weft/error.hpp>

namespace weft {

/// A component sets this by `with_host`.
[[gnu::visibility("hidden")]] inline const weft_host* host = nullptr;

/// Throws if a call across the boundary failed, and otherwise passes its result on.
inline weft_status check(weft_status status) {
  if (status > 0) [[unlikely]] {
    fail(status, "{}", host->report->reason());
  }
  return status;
}

/// Runs the body of an entry, which returns a status or nothing, and turns exceptions into
/// statuses.
template <class Body>
weft_status guarded(Body&& body) noexcept {
  try {
    if constexpr (std::is_void_v<decltype(body())>) {
      body();
      return WEFT_OK;
    } else {
      return body();
    }
  } catch (const std::exception&) {
    const Error error = current_error();
    return host->report->fail(error.error_class(), error.what());
  }
}

/// Runs the body of an entry that is handed the host: `query`, `open` or `list_devices`. It sets
/// `host`, and is then as `guarded`. These helpers use any service of their headers without asking,
/// so under an older core the entry fails with that reason, and the body does not run.
template <class Body>
weft_status with_host(const weft_host* given, Body&& body) noexcept {
  host = given;
  const weft_status status = weft_require_host(given);
  return status == WEFT_OK ? guarded(body) : status;
}

/// The `open` of a component that has nothing to set up.
inline weft_status open_with_host(const weft_host* given) {
  return with_host(given, [] {});
}

/// Runs the body of an entry that cannot report a failure; an exception ends the job.
template <class Body>
auto or_fatal(Body&& body) noexcept {
  try {
    return body();
  } catch (const std::exception&) {
    const Error error = current_error();
    host->report->fatal(error.error_class(), error.what());
    __builtin_unreachable();
  }
}

/// Whether an integer parameter may have this value: for a hint that overrides it.
inline bool allows(const weft_parameter& parameter, std::int64_t value) {
  const bool unbounded = parameter.minimum == 0 && parameter.maximum == 0;
  return value >= parameter.minimum && (unbounded || value <= parameter.maximum);
}

/// See `weft_wait.open_ended`.
enum class Ending { within_job, from_outside };

/// `over` must outlive the result.
template <class Condition>
weft_wait make_wait(const char* what, Condition& over, Ending ending = Ending::within_job) {
  return {[](void* context) -> int { return (*static_cast<Condition*>(context))() ? 1 : 0; }, &over,
          what, ending == Ending::from_outside ? 1 : 0};
}

/// A component's wait: drives progress until `over()`. `what` completes "waiting for ...". A thread
/// that the component has started counts as `from_outside`.
template <class Condition>
void wait_for(const char* what, Condition over, Ending ending = Ending::within_job) {
  if (!over()) {
    const weft_wait wait = make_wait(what, over, ending);
    host->progress->wait_on(&wait, nullptr, nullptr, WEFT_NO_TAG);
  }
}

/// The same for a wait that may depend on any rank of the communicator, which reports name, or the
/// window whose own it is. Throws as `weft_progress_services.wait_on` fails.
template <class Condition>
void wait_within(const weft_communicator* communicator, const char* what, Condition over) {
  if (!over()) {
    const weft_wait wait = make_wait(what, over);
    check(host->progress->wait_on(&wait, communicator, nullptr, WEFT_NO_TAG));
  }
}

/// The same for a wait that only this rank of the communicator can end. Throws if that rank fails.
template <class Condition>
void wait_for_rank(const weft_communicator* communicator, int rank, const char* what,
                   Condition over) {
  if (!over()) {
    const weft_wait wait = make_wait(what, over);
    weft_peer* peer = host->communicators->peer(communicator, rank);
    check(host->progress->wait_on(&wait, communicator, peer, WEFT_NO_TAG));
  }
}

/// Runs `work`, which may block in the system and calls no service, while other threads get in.
/// What it throws is thrown from here.
template <class Work>
void run_blocking(Work work) {
  std::exception_ptr failure;
  auto caught = [&] {
    try {
      work();
    } catch (...) {
      failure = std::current_exception();
    }
  };
  host->progress->run_blocking([](void* context) { (*static_cast<decltype(caught)*>(context))(); },
                               &caught);
  if (failure) {
    std::rethrow_exception(failure);
  }
}

}  // namespace weft
