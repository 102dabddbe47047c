// What the sanitizers are to overlook in other people's libraries.

/// UCX keeps pointers where the leak check does not look. An ordinary build excuses all that a btl
/// allocates in its progress, but this one is to find what ours lose there.
extern "C" [[gnu::visibility("default")]] const char* __lsan_default_suppressions() {
  return "leak:libucs.so";
}
extern "C" [[gnu::visibility("default")]] const char* __lsan_default_options() {
  return "print_suppressions=0";
}

/// UCX destroys a lock at exit, when its thread is idle but has not been joined.
extern "C" [[gnu::visibility("default")]] const char* __tsan_default_suppressions() {
  return "race_top:pthread_rwlock_destroy";
}
