// Keeping each thread's last reason, and the tables of report and parameter services.
#include "mca/services.hpp"

#include <pthread.h>

#include <cstdlib>
#include <cstring>
#include <weft/plugin.hpp>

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

}  // namespace

const weft_report_services report_services{
    .size = sizeof(weft_report_services),
    .fail = record_reason,
    .reason = last_reason,
    .warn = [](const char* text) { or_fatal([&] { warn(text); }); },
    .trace = [](const char* framework, int level,
                const char* text) { or_fatal([&] { trace(framework, level, text); }); },
    .explain = [](const char* text) { or_fatal([&] { explain(text); }); },
    .fatal = [](weft_status status, const char* reason) { fatal(status > 0 ? status : 1, reason); },
};

const weft_parameter_services parameter_services{
    .size = sizeof(weft_parameter_services),
    .integer = [](const char* name) { return or_fatal([&] { return integer_setting(name); }); },
    .text = [](const char* name) { return or_fatal([&] { return text_setting(name).c_str(); }); },
};

}  // namespace weft
