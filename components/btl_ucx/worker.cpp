// Making the worker.
#include "worker.hpp"

#include <weft/services/peers.h>

#include <weft/library_start.hpp>
#include <weft/plugin.hpp>

namespace weft::ucx {

Worker::Worker(const Settings& settings, ucp_am_recv_callback_t on_message, void* receiver) {
  const int ranks = host->peers->job()->ranks;
  run_blocking([&] {
    const LibraryStart start(settings.variables);
    context_.emplace(settings, ranks);
    create_worker();
  });

  const ucp_am_handler_param_t handler{
      .field_mask = UCP_AM_HANDLER_PARAM_FIELD_ID | UCP_AM_HANDLER_PARAM_FIELD_FLAGS |
                    UCP_AM_HANDLER_PARAM_FIELD_CB | UCP_AM_HANDLER_PARAM_FIELD_ARG,
      .id = message_id,
      .flags = UCP_AM_FLAG_WHOLE_MSG,
      .cb = on_message,
      .arg = receiver};
  require(ucp.worker_set_am_recv_handler(handle(), &handler), "accept messages");
}

void Worker::create_worker() {
  // The core lets in one thread at a time, but not always the same one.
  // It would copy an active message that was unaligned. UCX's buffers start on cache lines anyway.
  const ucp_worker_params_t wanted{
      .field_mask = UCP_WORKER_PARAM_FIELD_THREAD_MODE | UCP_WORKER_PARAM_FIELD_AM_ALIGNMENT,
      .thread_mode = UCS_THREAD_MODE_SERIALIZED,
      .am_alignment = 64};
  ucp_worker_h worker = nullptr;
  require(ucp.worker_create(context(), &wanted, &worker),
          "open its devices (check 'ulimit -l' and 'ulimit -n')");
  worker_.reset(worker);
  require(ucp.worker_get_efd(worker, &descriptor_), "give a descriptor to sleep on");

  ucp_address_t* address = nullptr;
  std::size_t size = 0;
  require(ucp.worker_get_address(worker, &address, &size), "tell its address");
  const auto* const bytes = reinterpret_cast<const std::byte*>(address);
  address_.assign(bytes, bytes + size);
  ucp.worker_release_address(worker, address);
}

}  // namespace weft::ucx
