// The queue of errands, and which thread may run which.
#include "runtime/progress/errands.hpp"

#include <pthread.h>

#include "runtime/progress/gate.hpp"
#include "runtime/progress/hooks.hpp"
#include "runtime/progress/progress.hpp"

namespace weft {
namespace {

bool is_for_this_thread(const weft_errand& errand) {
  return errand.thread == 0 || gate_mode != GateMode::locked || errand.thread == pthread_self() ||
         awaits_users_function || monotonic_time() - errand.added > one_second;
}

}  // namespace

/// The link to the oldest errand that this thread may run, or the null link at the end.
weft_errand** Errands::find() {
  weft_errand** link = &first_;
  while (*link != nullptr && !is_for_this_thread(**link)) {
    link = &(*link)->next;
  }
  return link;
}

void Errands::add(weft_errand& errand) noexcept {
  errand.next = nullptr;
  errand.added = errand.thread != 0 ? monotonic_time() : 0;
  *end_ = &errand;
  end_ = &errand.next;
  sleepers_have_news = true;
}

bool Errands::any_for_this_thread() {
  return first_ != nullptr && !in_hook() && *find() != nullptr;
}

bool Errands::run() {
  bool ran = false;
  for (; any_for_this_thread(); ran = true) {
    weft_errand** link = find();
    weft_errand* errand = *link;
    *link = errand->next;
    if (*link == nullptr) {
      end_ = link;
    }
    // If this one lets go of the gate, a sleeper must see to the rest.
    sleepers_have_news |= first_ != nullptr;
    errand->run(errand);
    sleepers_have_news = true;
  }
  return ran;
}

}  // namespace weft
