// btl_shm: messages between the processes of one node, through shared memory.
#include <sys/prctl.h>
#include <sys/stat.h>
#include <weft/services/parameters.h>

#include <array>
#include <utility>
#include <weft/copy.hpp>

#include "devices.hpp"
#include "fetch.hpp"
#include "packing_room.hpp"
#include "settings.hpp"

namespace weft::shm {
namespace {

struct State {
  const Settings settings;
  Inbox inbox{settings};
  Offers offers{inbox.stage()};
  PackingRoom packing_room{};
};
/// Set by `open`. The entries of a table have no other way to it.
State* state = nullptr;

constexpr std::int64_t largest_frame = std::int64_t{4} << 20;

constexpr std::array parameters{
    weft_parameter{"eager_limit", WEFT_PARAMETER_INTEGER, 4, "-1",
                   "The longest message that is sent without waiting for its receive; -1 for 64k "
                   "through a large ring and 8k through a small one",
                   -1, largest_frame},
    weft_parameter{"fragment_size", WEFT_PARAMETER_INTEGER, 5, "16k",
                   "The pieces in which a long message passes through a ring", 64, largest_frame,
                   nullptr, "btl_shm_max_send_size"},
    weft_parameter{"ring_size", WEFT_PARAMETER_INTEGER, 5, "256k",
                   "The room for payloads in a large ring; at least four eager limits are used",
                   4096, 4 * largest_frame},
    weft_parameter{"large_rings", WEFT_PARAMETER_INTEGER, 5, "8",
                   "How many of a process's senders get a large ring; later ones get a small one",
                   0, 65536},
    weft_parameter{"spare_rings", WEFT_PARAMETER_INTEGER, 5, "512",
                   "How many processes of other jobs on this node can send to a process at once", 0,
                   65536},
    weft_parameter{"copy", WEFT_PARAMETER_CHOICE, 5, "auto",
                   "How long messages are copied: in whichever way is seen to be quickest, twice "
                   "with cached or streaming stores, or once",
                   0, 0, "auto,cached,streaming,single"},
    weft_parameter{
        "single_copy", WEFT_PARAMETER_BOOLEAN, 3, "true",
        "Whether long messages, puts and gets may go straight from one process's memory to "
        "the other's, where the system allows it"},
    weft_parameter{"shared_copy_size", WEFT_PARAMETER_INTEGER, 5, "16k",
                   "The shortest message whose single copy the sender helps with", 256, INT64_MAX},
};

constexpr std::array counters{
    weft_counter{"polled_rings", WEFT_COUNTER_LEVEL,
                 "How many senders' rings each turn of progress looks at",
                 &rota_counts.polled_rings},
    weft_counter{"ring_wakings", WEFT_COUNTER_EVENTS,
                 "How often a ring that had gone dormant was polled again", &rota_counts.wakings}};

std::uint64_t own_pid_namespace() {
  struct stat facts {};
  return stat("/proc/self/ns/pid", &facts) == 0 ? facts.st_ino : 0;
}

void start() {
  const auto read = [](const char* name) -> std::size_t { return host->parameters->integer(name); };
  const std::int64_t eager_limit = host->parameters->integer("btl_shm_eager_limit");
  const Settings settings{
      .eager_limit = eager_limit < 0 ? std::nullopt : std::optional<std::size_t>(eager_limit),
      .fragment_size = read("btl_shm_fragment_size"),
      .ring_size = read("btl_shm_ring_size"),
      .large_rings = read("btl_shm_large_rings"),
      .spare_rings = read("btl_shm_spare_rings"),
      .copy_way = static_cast<CopyWay>(read("btl_shm_copy")),
      .single_copy = read("btl_shm_single_copy") != 0,
      .shared_copy_size = read("btl_shm_shared_copy_size"),
      .traced = read("btl_base_verbose") >= Settings::trace_level,
      .pid_namespace = own_pid_namespace(),
      .fault_tolerant = host->peers->job()->fault_tolerant != 0};
  if (const int launcher = host->peers->job()->launcher_pid; settings.single_copy && launcher > 0) {
    // Under Yama this lets the launcher's other children copy. Without Yama it fails, harmlessly.
    prctl(PR_SET_PTRACER, launcher, 0, 0, 0);
  }
  state = new State{settings};
}

weft_status open_shm(const weft_host* services) {
  return with_host(services, start);
}

weft_status connect_peer(weft_peer* peer, weft_run address, weft_connection* connection) {
  return guarded([&] {
    Address theirs;
    if (address.size != sizeof theirs) {
      fail(WEFT_ERR_OTHER, "a peer runs another version of btl shm");
    }
    std::memcpy(&theirs, address.base, sizeof theirs);
    *connection =
        (new Endpoint(peer, theirs, state->settings, state->inbox.cell_pool()))->connection();
  });
}

void* reserve_frame(weft_endpoint* endpoint, std::size_t size) {
  return or_fatal([&] { return state->packing_room.reserve(Endpoint::of(endpoint), size); });
}

weft_status commit_frame(weft_endpoint* endpoint, std::uint32_t kind, weft_frame_header header,
                         std::size_t size) {
  or_fatal([&] {
    state->packing_room.leave(Endpoint::of(endpoint), size);
    Endpoint::of(endpoint).commit(kind, header, size);
    state->offers.note_frame();
  });
  return WEFT_OK;
}

[[gnu::noinline]] weft_status send_long_frame(Endpoint& endpoint, std::uint32_t kind,
                                              weft_frame_header header, const void* payload,
                                              std::size_t size) {
  // Room that is reserved cannot be given back.
  return or_fatal([&]() -> weft_status {
    void* room = endpoint.reserve(size);
    if (room == nullptr) {
      return WEFT_RETRY;
    }
    endpoint.store(room, payload, size, endpoint.reserved_a_cell());
    endpoint.commit(kind, header, size);
    return WEFT_OK;
  });
}

[[gnu::flatten]] weft_status send_frame(weft_endpoint* plain, std::uint32_t kind,
                                        weft_frame_header header, const void* payload,
                                        std::size_t size) {
  Endpoint& endpoint = Endpoint::of(plain);
  if (size >= Cell::shortest) {
    return send_long_frame(endpoint, kind, header, payload, size);
  }
  void* room = endpoint.writer.reserve(size);
  if (room == nullptr) [[unlikely]] {
    return WEFT_RETRY;
  }
  copy_bytes(room, payload, size);
  endpoint.writer.commit(kind, header, size);
  endpoint.announce_frame();
  return WEFT_OK;
}

template <Direction direction>
weft_status access_memory(weft_endpoint* endpoint, weft_remote_region* /*region*/,
                          std::uint64_t address, weft_run local, weft_completion* /*completion*/) {
  return guarded([&]() -> weft_status {
    Endpoint& peer = Endpoint::of(endpoint);
    if (!peer.kernel_copies()) {
      return WEFT_DECLINED;
    }
    if (copy_run(direction, peer.process, reinterpret_cast<const void*>(address), local)) {
      return WEFT_OK;
    }
    peer.note_failed_copy();
    return WEFT_DECLINED;
  });
}

constexpr weft_btl table = {
    .size = sizeof(weft_btl),
    .reach = WEFT_BTL_NODE,
    .address =
        [] {
          return weft_run{&state->inbox.address(), sizeof(Address)};
        },
    .connect = connect_peer,
    .disconnect =
        [](weft_endpoint* endpoint) {
          state->offers.forget(Endpoint::of(endpoint));
          delete &Endpoint::of(endpoint);
        },
    .send = send_frame,
    .progress = []() -> int { return state->inbox.poll() || state->offers.help() ? 1 : 0; },
    // Every frame, and all new room, rings the doorbell.
    .arm = [] { return state->inbox.is_empty() ? 1 : 0; },
    .reserve = reserve_frame,
    .commit = commit_frame,
    .offer =
        [](weft_endpoint* endpoint, const weft_run* runs, std::size_t count, weft_ticket* ticket,
           weft_offer** offer) {
          return guarded([&] {
            return state->offers.offer(Endpoint::of(endpoint), {runs, count}, *ticket, *offer);
          });
        },
    .fetch =
        [](weft_endpoint* endpoint, weft_run ticket, const weft_run* runs, std::size_t count,
           weft_completion*) {
          return guarded([&] {
            return fetch(state->inbox, state->offers, Endpoint::of(endpoint), ticket,
                         {runs, count});
          });
        },
    .withdraw = [](weft_endpoint*, weft_offer* offer) { state->offers.withdraw(*offer); },
    // The kernel reaches all of a peer's memory, so there is nothing to register.
    .expose = [](weft_run, weft_ticket* key, weft_region**) -> weft_status {
      key->size = 0;
      return state->settings.single_copy ? WEFT_OK : WEFT_DECLINED;
    },
    .conceal = [](weft_region*) {},
    .attach = [](weft_endpoint* endpoint, weft_run, weft_remote_region**) -> weft_status {
      return Endpoint::of(endpoint).kernel_copies() ? WEFT_OK : WEFT_DECLINED;
    },
    .detach = [](weft_remote_region*) {},
    .put = access_memory<Direction::write>,
    .get = access_memory<Direction::read>,
    .list_devices = list_devices,
};

constexpr weft_component descriptor = {
    .size = sizeof(weft_component),
    .base_version = WEFT_BASE_VERSION,
    .framework_version = WEFT_BTL_VERSION,
    .version = {1, 0, 0},
    .framework = "btl",
    .name = "shm",
    .summary = "shared memory between the processes of one node",
    .priority = 80,
    .parameters = parameters.data(),
    .parameter_count = parameters.size(),
    .table = &table,
    .open = open_shm,
    .borrowed_aliases = "sm,vader",
    .counters = counters.data(),
    .counter_count = counters.size(),
    .borrowed_list = "pml=ob1",
};

}  // namespace
}  // namespace weft::shm

const weft_component* weft_describe_component() {
  return &weft::shm::descriptor;
}
