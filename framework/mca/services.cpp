// The table of services, and the two groups that this layer provides: reports and parameters.
#include "mca/services.hpp"

#include <pthread.h>
#include <weft/services/parameters.h>

#include <cstdlib>
#include <cstring>

#include "mca/report.hpp"
#include "mca/settings.hpp"
#include "support/spare_memory.hpp"

namespace weft {
namespace {

/// Each thread's last reason. A thread_local string would be gone by the time exit handlers run.
pthread_key_t reason_key() {
  static const pthread_key_t key = [] {
    pthread_key_t made{};
    pthread_key_create(&made, std::free);
    return made;
  }();
  return key;
}

weft_status record_reason(weft_status status, const char* reason) {
  if (status == WEFT_ERR_NO_MEM) {
    release_spare_memory();
  }
  void* previous = pthread_getspecific(reason_key());  // `reason` may point into it.
  pthread_setspecific(reason_key(), reason == nullptr ? nullptr : strdup(reason));
  std::free(previous);
  return status;
}

const char* last_reason() {
  const void* reason = pthread_getspecific(reason_key());
  return reason == nullptr ? "no reason was given" : static_cast<const char*>(reason);
}

constexpr weft_report_services report_table{
    .size = sizeof(weft_report_services),
    .fail = record_reason,
    .reason = last_reason,
    .warn = [](const char* text) { or_fatal([&] { warn(text); }); },
    .trace = [](const char* framework, int level,
                const char* text) { or_fatal([&] { trace(framework, level, text); }); },
    .explain = [](const char* text) { or_fatal([&] { explain(text); }); },
    .fatal = [](weft_status status, const char* reason) { fatal(status > 0 ? status : 1, reason); },
};

constexpr weft_parameter_services parameter_table{
    .size = sizeof(weft_parameter_services),
    .integer = [](const char* name) { return or_fatal([&] { return integer_setting(name); }); },
    .text = [](const char* name) { return or_fatal([&] { return text_setting(name).c_str(); }); },
};

constinit weft_host host_table{sizeof(weft_host), &report_table, &parameter_table};

/// The core uses `guarded` and `check` too, even before MPI starts.
[[gnu::constructor]] void point_to_host_table() {
  host = &host_table;
}

}  // namespace

weft_host& host_services() {
  return host_table;
}

}  // namespace weft
