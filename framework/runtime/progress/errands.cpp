// The queue of errands, and which thread may run which.
#include "runtime/progress/errands.hpp"

#include <pthread.h>

#include "runtime/progress/gate.hpp"
#include "runtime/progress/hooks.hpp"
#include "runtime/progress/progress.hpp"

namespace weft {
namespace {

constinit weft_errand** end_of_errands = &first_errand;

bool is_for_this_thread(const weft_errand& errand) {
  return errand.thread == 0 || gate_mode != GateMode::locked || errand.thread == pthread_self() ||
         awaits_users_function || monotonic_time() - errand.added > one_second;
}

/// The link to the oldest errand that this thread may run, or the null link at the end.
weft_errand** find_errand() {
  weft_errand** link = &first_errand;
  while (*link != nullptr && !is_for_this_thread(**link)) {
    link = &(*link)->next;
  }
  return link;
}

}  // namespace

void add_errand(weft_errand& errand) noexcept {
  errand.next = nullptr;
  errand.added = errand.thread != 0 ? monotonic_time() : 0;
  *end_of_errands = &errand;
  end_of_errands = &errand.next;
  sleepers_have_news = true;
}

bool has_errand() {
  return first_errand != nullptr && !in_hook() && *find_errand() != nullptr;
}

bool run_errands() {
  bool any = false;
  for (; has_errand(); any = true) {
    weft_errand** link = find_errand();
    weft_errand* errand = *link;
    *link = errand->next;
    if (*link == nullptr) {
      end_of_errands = link;
    }
    // If this one lets go of the gate, a sleeper must see to the rest.
    sleepers_have_news |= first_errand != nullptr;
    errand->run(errand);
    sleepers_have_news = true;
  }
  return any;
}

}  // namespace weft
