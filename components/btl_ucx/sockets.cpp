// A flush of the worker ends at once if its sockets are drained. With UCX_FLUSH_WORKER_EPS off, it
// otherwise only waits for that, and sends nothing.
#include "sockets.hpp"

#include <algorithm>
#include <cstring>

namespace weft::ucx {
namespace {

const Parcel& parcel_of(void* state) {
  return *static_cast<const Parcel*>(state);
}

constexpr ucp_generic_dt_ops_t parcel_packing{
    .start_pack = [](void* /*context*/, const void* parcel,
                     std::size_t /*count*/) { return const_cast<void*>(parcel); },
    .packed_size = [](void* state) { return parcel_of(state).size; },
    .pack =
        [](void* state, std::size_t offset, void* room, std::size_t most) {
          const std::size_t size = std::min(most, parcel_of(state).size - offset);
          std::memcpy(room, parcel_of(state).payload.get() + offset, size);
          return size;
        },
    .finish = [](void* /*state*/) {}};

}  // namespace

Sockets::Sockets(ucp_worker_h worker) : worker_(worker) {
  require(ucp.dt_create_generic(&parcel_packing, nullptr, &packed_parcel_), "make a datatype");
}

Sockets::~Sockets() {
  ucp.dt_destroy(packed_parcel_);
}

bool Sockets::drained() {
  if (denials_ > 0) {
    ++denials_;
    return false;
  }
  const auto on_flushed = [](void* request, ucs_status_t /*status*/, void* self) {
    static_cast<Sockets*>(self)->denials_ = 0;
    ucp.request_free(request);
  };
  const ucp_request_param_t notify = calling_back(on_flushed, this);
  void* const request = ucp.worker_flush_nbx(worker_, &notify);
  denials_ = UCS_PTR_IS_PTR(request) ? 1 : 0;
  return request == nullptr;
}

}  // namespace weft::ucx
