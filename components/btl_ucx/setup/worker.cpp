// Making the workers, and the card that describes them.
#include "worker.hpp"

#include <sys/epoll.h>
#include <weft/services/peers.h>

#include <algorithm>
#include <weft/plugin.hpp>

#include "../network/watchdog.hpp"
#include "start.hpp"

namespace weft::ucx {
namespace {

std::vector<int> listening_sockets() {
  std::vector<int> found = open_descriptors();
  std::erase_if(found, [](int descriptor) {
    int listens = 0;
    socklen_t size = sizeof listens;
    return getsockopt(descriptor, SOL_SOCKET, SO_ACCEPTCONN, &listens, &size) != 0 || listens == 0;
  });
  return found;
}

}  // namespace

Worker::Worker(Context context, int events) : context_(std::move(context)) {
  // The core lets in one thread at a time, but not always the same one.
  // It would copy an active message that was unaligned. UCX's buffers start on cache lines anyway.
  const ucp_worker_params_t wanted{.field_mask = UCP_WORKER_PARAM_FIELD_THREAD_MODE |
                                                 UCP_WORKER_PARAM_FIELD_EVENT_FD |
                                                 UCP_WORKER_PARAM_FIELD_AM_ALIGNMENT,
                                   .thread_mode = UCS_THREAD_MODE_SERIALIZED,
                                   .event_fd = events,
                                   .am_alignment = 64};
  ucp_worker_h worker = nullptr;
  require(ucp.worker_create(context_.handle(), &wanted, &worker),
          "open its devices (check 'ulimit -l' and 'ulimit -n')");
  worker_.reset(worker);
}

std::vector<std::byte> Worker::address(bool only_network) const {
  ucp_worker_attr_t facts{
      .field_mask = UCP_WORKER_ATTR_FIELD_ADDRESS | UCP_WORKER_ATTR_FIELD_ADDRESS_FLAGS,
      .address_flags = only_network ? std::uint32_t{UCP_WORKER_ADDRESS_FLAG_NET_ONLY} : 0};
  require(ucp.worker_query(handle(), &facts), "tell its address");
  const auto* const bytes = reinterpret_cast<const std::byte*>(facts.address);
  std::vector<std::byte> copy(bytes, bytes + facts.address_length);
  ucp.worker_release_address(handle(), facts.address);
  return copy;
}

Workers::Workers(ucp_am_recv_callback_t on_message, void* receiver)
    : events_(epoll_create1(EPOLL_CLOEXEC)) {
  if (!events_) {
    fail(WEFT_ERR_OTHER, "cannot make a descriptor to sleep on: {}", system_reason());
  }
  Wishes wishes = read_wishes(host->peers->job()->self.rank == 0);
  wishes.outlives_peers = host->peers->job()->fault_tolerant != 0;
  const int ranks = host->peers->job()->ranks;
  run_blocking([&] {
    card_ = Card::of_this_process();
    Start start(wishes, settings_);
    for (Context& context : start.open(ranks)) {
      add(std::move(context));
    }
  });
  card_.has_more_than_tcp = settings_.opened.rdma || settings_.opened.shared_memory;
  if (settings_.sets_keepalive) {
    card_.heartbeat = std::chrono::seconds(Keepalive(settings_.timeout).idle_seconds);
  }
  WireWriter wire;
  card_.write(wire);
  address_ = wire.take();

  const ucp_am_handler_param_t handler{
      .field_mask = UCP_AM_HANDLER_PARAM_FIELD_ID | UCP_AM_HANDLER_PARAM_FIELD_FLAGS |
                    UCP_AM_HANDLER_PARAM_FIELD_CB | UCP_AM_HANDLER_PARAM_FIELD_ARG,
      .id = message_id,
      .flags = UCP_AM_FLAG_WHOLE_MSG,
      .cb = on_message,
      .arg = receiver};
  for (const Worker& worker : workers_) {
    require(ucp.worker_set_am_recv_handler(worker.handle(), &handler), "accept messages");
  }
}

// UCX does not say where it listens, but the sockets that it has just opened do.
void Workers::add(Context context) {
  const std::vector<int> earlier = listening_sockets();
  const Worker& worker = workers_.emplace_back(std::move(context), descriptor());
  card_.workers.push_back(worker.address(settings_.only_tcp));
  for (const int socket : listening_sockets()) {
    if (std::ranges::count(earlier, socket) == 0) {
      add_listener(socket);
    }
  }
}

void Workers::add_listener(int socket) {
  const std::optional<SocketAddress> address = SocketAddress::near_end_of(socket);
  if (!address || address->ip.is_loopback()) {
    return;
  }
  // Another thread of the program may have opened it meanwhile.
  const std::array port{static_cast<std::byte>(address->port >> 8),
                        static_cast<std::byte>(address->port)};
  const std::optional<int> speed = speed_of_interface(address->ip);
  const std::vector<std::byte>& told = card_.workers.back();
  if (!speed || std::search(told.begin(), told.end(), port.begin(), port.end()) == told.end()) {
    return;
  }
  card_.listeners.push_back({*address, static_cast<std::uint16_t>(*speed / 100),
                             static_cast<std::uint8_t>(workers_.size() - 1)});
  if (settings_.sets_keepalive) {
    Keepalive(settings_.timeout).apply_to(socket);
  }
}

bool Workers::arm() const {
  bool armed = true;
  for (const Worker& worker : workers_) {
    armed &= ucp.worker_arm(worker.handle()) == UCS_OK;
  }
  return armed;
}

}  // namespace weft::ucx
