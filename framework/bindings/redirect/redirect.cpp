// What mpirun puts in LD_AUDIT. The dynamic loader shows it the name of each library before any
// search, and it answers for other MPIs' with Weft's. Unlike preloading, this loads nothing that is
// not asked for, and keeps a profiler ahead of MPI in the order of symbols.
#include <link.h>

#include "redirect/choice.hpp"
#include "redirect/launchers.hpp"
#include "redirect/restarts.hpp"

namespace {

bool is_starting = true;
bool stands_aside = false;

}  // namespace

#pragma GCC visibility push(default)

/// With an answer of 0, the loader drops the auditor.
unsigned la_version(unsigned version) {
  if (!weft::redirect::learn_choice()) {
    return 0;
  }
  weft::redirect::prepare_valgrind();
  stands_aside = weft::redirect::is_other_launcher();
  return version < LAV_CURRENT ? version : LAV_CURRENT;
}

/// The cookie is that of the object that asks, and starts out as its link map.
char* la_objsearch(const char* name, uintptr_t* cookie, unsigned stage) {
  if (stage == LA_SER_ORIG && !stands_aside) {
    name = weft::redirect::replacement_for(name, *reinterpret_cast<link_map*>(*cookie));
  }
  return const_cast<char*>(name);
}

/// It asks to see no binding, so calls between libraries stay direct.
unsigned la_objopen(link_map* library, Lmid_t space, uintptr_t* /*cookie*/) {
  if (is_starting && space == LM_ID_BASE) {
    weft::redirect::make_room_for(*library);
  }
  return 0;
}

/// The first time that the libraries are consistent, no constructor has run yet, and the loader has
/// finished reading the environment.
void la_activity(uintptr_t* /*cookie*/, unsigned activity) {
  if (is_starting && activity == LA_ACT_CONSISTENT) {
    is_starting = false;
    weft::redirect::finish_start();
    if (stands_aside) {
      weft::redirect::leave_job();
    }
  }
}

#pragma GCC visibility pop
