/* A library with one sort of thread-local storage, or with PROGRAM its user. */
#include <stddef.h>

#if defined(PROGRAM) && defined(EXPORTED)
extern __thread char storage[] __attribute__((tls_model("initial-exec")));
#elif defined(PROGRAM)
static char storage[1];
#elif defined(FIXED)
static __thread char storage[1 << 20] __attribute__((tls_model("initial-exec")));
#elif defined(EXPORTED)
__thread char storage[8192];
#elif defined(ALIGNED)
static __thread char storage[8] __attribute__((tls_model("initial-exec"), aligned(256)));
#elif defined(ALLOCATOR)
static __thread char storage[8];

void* __libc_malloc(size_t bytes);

void* malloc(size_t bytes) {
  ++storage[0];
  return __libc_malloc(bytes);
}
#else
static char storage[1];
#endif

__attribute__((constructor)) static void use_storage(void) {
  ++*(volatile char*)storage;
}
