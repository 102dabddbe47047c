// Changes to btl shm, whose puts and gets are over when they return.
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <utility>
#include <vector>

#include "altered.hpp"

namespace {

const weft_btl& shm = sound<weft_btl>;

/// Frames that only `progress` sends on.
struct Kept {
  weft_endpoint* endpoint;
  std::uint32_t kind;
  weft_frame_header header;
  std::vector<char> payload;
};
std::deque<Kept>& kept = *new std::deque<Kept>;

enum class Hold { none, endpoint, output };
Hold hold = Hold::none;

void release(weft_endpoint* endpoint) {
  if (hold == Hold::endpoint) {
    services->transport->release_endpoint(endpoint);
  } else if (hold == Hold::output) {
    services->transport->release_output();
  }
}

weft_status keep(weft_endpoint* endpoint, std::uint32_t kind, weft_frame_header header,
                 const void* payload, std::size_t size) {
  const auto* bytes = static_cast<const char*>(payload);
  kept.push_back({endpoint, kind, header, {bytes, bytes + size}});
  if (hold == Hold::endpoint) {
    services->transport->hold_endpoint(endpoint);
  } else if (hold == Hold::output) {
    services->transport->hold_output();
  }
  return WEFT_OK;
}

int send_kept() {
  int sent = 0;
  for (; !kept.empty(); kept.pop_front(), ++sent) {
    const auto& [endpoint, kind, header, payload] = kept.front();
    if (shm.send(endpoint, kind, header, payload.data(), payload.size()) != WEFT_OK) {
      break;
    }
    release(endpoint);
  }
  return sent;
}

void keep_frames(weft_btl& table, Hold how) {
  hold = how;
  table.send = keep;
  table.progress = [] { return send_kept() + shm.progress(); };
  table.arm = [] { return kept.empty() ? shm.arm() : 0; };
  table.reserve = nullptr;
  table.commit = nullptr;
}

/// The completion of the latest get, and how often `progress` is to call it.
weft_completion* unfinished = nullptr;
int calls_due = 0;

template <weft_status answer, int calls>
void complete_gets_later(weft_btl& table) {
  table.get = [](auto endpoint, auto region, auto address, auto local, auto completion) {
    unfinished = completion;
    calls_due = calls;
    shm.get(endpoint, region, address, local, completion);
    return answer;
  };
  table.progress = [] {
    for (; calls_due > 0; --calls_due) {
      unfinished->done(unfinished, WEFT_OK);
    }
    return shm.progress();
  };
}

/// Endpoints whose `connect` is pending.
std::vector<weft_endpoint*>& connecting = *new std::vector<weft_endpoint*>;

/// `progress` reports each connection this often.
template <int reports>
void connect_later(weft_btl& table) {
  table.connect = [](weft_peer* peer, weft_run address, weft_connection* connection) {
    shm.connect(peer, address, connection);
    connecting.push_back(connection->endpoint);
    return weft_status{WEFT_PENDING};
  };
  table.disconnect = [](weft_endpoint* endpoint) {
    std::erase(connecting, endpoint);
    shm.disconnect(endpoint);
  };
  table.progress = [] {
    const std::vector<weft_endpoint*> made = std::exchange(connecting, {});
    for (int report = 0; report < reports; ++report) {
      std::ranges::for_each(made, services->transport->connected);
    }
    return shm.progress() + static_cast<int>(made.size());
  };
  table.arm = [] { return connecting.empty() ? shm.arm() : 0; };
}

/// Works on all 8 bytes, whatever the width.
weft_status update_widely(weft_endpoint* endpoint, weft_remote_region* region,
                          std::uint64_t address, const weft_atomic* atomic,
                          weft_completion* completion) {
  std::uint64_t cell = 0;
  shm.get(endpoint, region, address, {&cell, sizeof cell}, completion);
  std::memcpy(atomic->result, &cell, atomic->width);
  if (atomic->operation == WEFT_ATOMIC_ADD) {
    cell += atomic->operand;
  } else if (atomic->operation == WEFT_ATOMIC_SWAP ||
             std::memcmp(&cell, &atomic->compare, atomic->width) == 0) {
    cell = atomic->operand;
  }
  return shm.put(endpoint, region, address, {&cell, sizeof cell}, completion);
}

/// Each offer borrows a registration, and returns it so many times.
template <int returns>
void borrow_for_offers(weft_btl& table) {
  static const weft_btl* const own = &table;
  table.register_memory = [](auto...) -> weft_status { return WEFT_OK; };
  table.deregister_memory = [](void*) {};
  table.offer = [](weft_endpoint* endpoint, const weft_run* runs, auto... rest) {
    const weft_registration* lent = services->transport->borrow_registration(own, runs[0], 0);
    for (int count = 0; count < returns; ++count) {
      services->transport->return_registration(lent);
    }
    return shm.offer(endpoint, runs, rest...);
  };
}

void alter_frames(std::string_view change, weft_btl& table) {
  if (change == "keeps frames") {
    keep_frames(table, Hold::none);
  } else if (change == "keeps frames and holds the endpoint") {
    keep_frames(table, Hold::endpoint);
  } else if (change == "keeps frames and holds all output") {
    keep_frames(table, Hold::output);
  } else if (change == "disconnect drops frames") {
    keep_frames(table, Hold::endpoint);
    table.disconnect = [](weft_endpoint* endpoint) {
      kept.clear();
      shm.disconnect(endpoint);
    };
  } else if (change == "connect ends later") {
    connect_later<1>(table);
  } else if (change == "connect ends twice") {
    connect_later<2>(table);
  } else if (change == "connect never ends") {
    connect_later<0>(table);
  } else if (change == "connects only once") {
    table.connect = [](auto... arguments) {
      static bool has_connected = false;
      return std::exchange(has_connected, true) ? services->report->fail(WEFT_ERR_OTHER, "stale")
                                                : shm.connect(arguments...);
    };
  } else if (change == "keeps four bits of the kind") {
    table.send = [](weft_endpoint* endpoint, std::uint32_t kind, auto... rest) {
      return shm.send(endpoint, kind % 16, rest...);
    };
  } else if (change == "send delivers") {
    table.send = [](auto... arguments) {
      usleep(1000);
      shm.progress();
      return shm.send(arguments...);
    };
  } else if (change == "releases what it does not hold") {
    table.send = [](weft_endpoint* endpoint, auto... rest) {
      services->transport->release_endpoint(endpoint);
      return shm.send(endpoint, rest...);
    };
  } else if (change == "send answers pending") {
    table.send = [](auto...) -> weft_status { return WEFT_PENDING; };
  } else if (change == "send fails silently") {
    table.send = [](auto...) -> weft_status { return WEFT_ERR_OTHER; };
  } else if (change == "reserve misaligns") {
    table.reserve = [](auto... arguments) -> void* {
      return static_cast<char*>(shm.reserve(arguments...)) + 4;
    };
  } else if (change == "arm hangs") {
    table.arm = [] { return pause(); };
  }
}

void alter_transfers(std::string_view change, weft_btl& table) {
  if (change == "atomic aborts") {
    table.atomic = [](auto...) -> weft_status { std::abort(); };
  } else if (change == "atomic ignores the width") {
    table.atomic = update_widely;
  } else if (change == "deregister_memory aborts") {
    table.register_memory = [](auto...) -> weft_status { return WEFT_OK; };
    table.deregister_memory = [](void*) { std::abort(); };
  } else if (change == "returns a registration twice") {
    borrow_for_offers<2>(table);
  } else if (change == "keeps a registration") {
    borrow_for_offers<0>(table);
  } else if (change == "lists a nameless device") {
    table.list_devices = [](const weft_host*, weft_device_list* list) -> weft_status {
      const weft_device device{sizeof device};
      list->add(list, &device);
      return WEFT_OK;
    };
  } else if (change == "put does nothing") {
    table.put = [](auto...) -> weft_status { return WEFT_OK; };
  } else if (change == "fetch does nothing") {
    table.fetch = [](auto...) -> weft_status { return WEFT_OK; };
  } else if (change == "offer declines") {
    table.offer = [](auto...) -> weft_status { return WEFT_DECLINED; };
  } else if (change == "get completes later") {
    complete_gets_later<WEFT_PENDING, 1>(table);
  } else if (change == "get completes twice") {
    complete_gets_later<WEFT_PENDING, 2>(table);
  } else if (change == "get never completes") {
    complete_gets_later<WEFT_PENDING, 0>(table);
  } else if (change == "get completes after WEFT_OK") {
    complete_gets_later<WEFT_OK, 1>(table);
  } else if (change == "get completes at once") {
    table.get = [](auto endpoint, auto region, auto address, auto local, auto completion) {
      completion->done(completion, shm.get(endpoint, region, address, local, completion));
      return weft_status{WEFT_PENDING};
    };
  }
}

}  // namespace

void alter(std::string_view change, weft_btl& table) {
  alter_frames(change, table);
  alter_transfers(change, table);
}
