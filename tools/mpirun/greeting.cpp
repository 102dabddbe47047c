// Keeps the PMIx server whole when a rank dies while it connects.
//
// If PMIx 4.2 cannot send its answer to a client's greeting, it frees that rank's entry twice and
// leaves it in the job's list. No upcall comes before that, so mpirun stands in for the function
// that sends the answer, and hides the failure. PMIx then finds the connection closed when it next
// reads, like that of any rank that has died.
//
// PMIx 5.0.3 has the same fault. 5.0.8 and 6.1 do not, but call the same function in the same way,
// so this does no harm there. In a version that lacks the function, nothing would call this one.
#include <dlfcn.h>
#include <pmix_common.h>

#include <cstddef>

extern "C" [[gnu::visibility("default")]] pmix_status_t pmix_ptl_base_send_blocking(
    int socket, char* bytes, std::size_t size) {
  static const auto original = reinterpret_cast<decltype(&pmix_ptl_base_send_blocking)>(
      dlsym(RTLD_NEXT, "pmix_ptl_base_send_blocking"));
  original(socket, bytes, size);
  return PMIX_SUCCESS;
}
