// Making up for what any auditor does to a program, by starting it again before its code has run.
//
// glibc gives each library that a program starts with a fixed place in every thread. With an
// auditor it sizes that block before it has seen the libraries, and treats them as if they were
// opened later. Two kinds would then fail:
//
// - Those that need a fixed place, and more than glibc's spare: jemalloc, ThreadSanitizer, a large
//   threadprivate array. The second start has as large a block as one with no auditor would.
// - Those that replace malloc, which their own first use of such storage would call. The second
//   start has no redirect, and the adapters in LD_LIBRARY_PATH. One that a DT_RPATH would beat
//   there is preloaded.
#pragma once

#include <link.h>

namespace weft::redirect {

/// For each library that the program starts with, in order. It may not return.
void make_room_for(const link_map& library);

/// If this process is valgrind's launcher, sets it up for a program that cannot be started again.
void prepare_valgrind();

/// Once all are loaded: leaves the environment as the first start had it, or does not return.
void finish_start();

}  // namespace weft::redirect
