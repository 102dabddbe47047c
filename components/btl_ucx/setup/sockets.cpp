// A flush of the worker ends at once if its sockets are drained. With UCX_FLUSH_WORKER_EPS off, it
// otherwise only waits for that, and sends nothing.
#include "sockets.hpp"

namespace weft::ucx {

bool Sockets::drained() {
  if (flushing_) {
    return false;
  }
  const auto on_flushed = [](void* request, ucs_status_t /*status*/, void* self) {
    static_cast<Sockets*>(self)->flushing_ = false;
    ucp.request_free(request);
  };
  const ucp_request_param_t notify = calling_back(on_flushed, this);
  for (const Worker& worker : workers_) {
    if (void* const request = ucp.worker_flush_nbx(worker.handle(), &notify)) {
      flushing_ = UCS_PTR_IS_PTR(request);
      return false;
    }
  }
  return true;
}

}  // namespace weft::ucx
