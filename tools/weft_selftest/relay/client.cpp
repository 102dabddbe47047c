// What a component promises when it calls services: to keep to its tags, and to give back what it
// has taken, once.
#include "relay/client.hpp"

#include <map>
#include <utility>

#include "relay/tables.hpp"

namespace weft::selftest {
namespace {

/// What a component has from one service, and has yet to give back.
class Loans {
 public:
  /// `excess` continues "btl NAME's 'ENTRY' ...".
  Loans(const Page& page, const char* excess) : page_(page), excess_(excess) {}

  void take(const void* thing) { ++counts_[thing]; }

  template <class Thing>
  weft_status take_if_given(weft_status status, Thing** thing) {
    if (status == WEFT_OK) {
      take(*thing);
    }
    return status;
  }

  template <class Thing>
  Thing* give_back(Thing* thing) {
    const auto found = counts_.find(thing);
    if (found == counts_.end()) {
      blame(page_, excess_);
    }
    if (--found->second == 0) {
      counts_.erase(found);
    }
    return thing;
  }

  void require_none(const char* problem) const {
    if (!counts_.empty()) {
      blame(page_, problem);
    }
  }

 private:
  const Page& page_;
  const char* excess_;
  std::map<const void*, int> counts_;
};

struct Client {
  const Page& page;
  const int* first_tag;

  Loans registrations{page, "returned a registration more often than it had borrowed it"};
  Loans holds{page, "released a hold that it did not have"};
  Loans files{page, "closed a file from 'open_next' twice, or one that is not from there"};
  Loans exposures{page, "concealed an exposure twice, or one that is not its own"};
  Loans accesses{page, "detached an access twice, or one that is not its own"};

  weft_host host = core();
  weft_transport_services transport = *host.transport;
  weft_message_services messages = *host.messages;
  weft_remote_services remote = *host.remote;
  weft_file_services file_services = *host.files;
  weft_io next_io = *file_services.next;

  int checked_tag(int tag, const char* deed) const {
    if (first_tag == nullptr && tag < 0) {
      blame(page, fmt::format("{} with the tag {}, but negative tags are only for a component that "
                              "has 'first_tag'",
                              deed, tag));
    }
    if (first_tag != nullptr && (tag < *first_tag || tag > *first_tag + (WEFT_OWN_TAGS - 1))) {
      blame(page, fmt::format("{} with the tag {}, outside its own range of {} to {}", deed, tag,
                              *first_tag, *first_tag + (WEFT_OWN_TAGS - 1)));
    }
    return tag;
  }
};

/// Never freed, since components are closed from an exit handler.
constinit std::array<Client*, Ledger::most_components> clients{};

/// A service has no argument that says who calls, so each client needs functions of its own.
template <std::size_t index>
class Watches {
 public:
  static void install() {
    watch(client().transport);
    watch(client().messages);
    watch(client().remote);
    watch(client().file_services, client().next_io);
  }

 private:
  static Client& client() { return *clients[index]; }

  static void watch(weft_transport_services& services) {
    services.borrow_registration = [](const weft_btl* own, weft_run memory, int written) {
      const weft_registration* lent = core().transport->borrow_registration(
          static_cast<const weft_btl*>(table_in_core(own)), memory, written);
      if (lent != nullptr) {
        client().registrations.take(lent);
      }
      return lent;
    };
    services.return_registration = [](const weft_registration* lent) {
      if (lent != nullptr) {
        core().transport->return_registration(client().registrations.give_back(lent));
      }
    };
    services.hold_endpoint = [](weft_endpoint* endpoint) {
      client().holds.take(endpoint);
      core().transport->hold_endpoint(endpoint);
    };
    services.release_endpoint = [](weft_endpoint* endpoint) {
      core().transport->release_endpoint(client().holds.give_back(endpoint));
    };
    // The client itself stands for all of its output.
    services.hold_output = [] {
      client().holds.take(&client());
      core().transport->hold_output();
    };
    services.release_output = [] {
      client().holds.give_back(&client());
      core().transport->release_output();
    };
  }

  static void watch(weft_message_services& services) {
    services.send = [](weft_communicator* communicator, int rank, int tag, auto... rest) {
      return core().messages->send(communicator, rank, client().checked_tag(tag, "sent"), rest...);
    };
    services.receive = [](weft_communicator* communicator, int rank, int tag, auto... rest) {
      return core().messages->receive(communicator, rank, client().checked_tag(tag, "received"),
                                      rest...);
    };
  }

  static void watch(weft_remote_services& services) {
    services.expose = [](weft_run memory, weft_exposure** made, weft_run* key) {
      return client().exposures.take_if_given(core().remote->expose(memory, made, key), made);
    };
    services.conceal = [](weft_exposure* exposure) {
      core().remote->conceal(client().exposures.give_back(exposure));
    };
    services.attach = [](weft_peer* peer, weft_run key, weft_access** made) {
      return client().accesses.take_if_given(core().remote->attach(peer, key, made), made);
    };
    services.attach_atomics = [](weft_peer* peer, weft_run key, weft_access** made) {
      return client().accesses.take_if_given(core().remote->attach_atomics(peer, key, made), made);
    };
    services.detach = [](weft_access* access) {
      core().remote->detach(client().accesses.give_back(access));
    };
  }

  static void watch(weft_file_services& services, weft_io& next) {
    services.open_next = [](const weft_io* own, weft_communicator* communicator, const char* path,
                            int mode, weft_io_file** file) {
      return client().files.take_if_given(
          core().files->open_next(static_cast<const weft_io*>(table_in_core(own)), communicator,
                                  path, mode, file),
          file);
    };
    services.remove_next = [](const weft_io* own, const char* path) {
      return core().files->remove_next(static_cast<const weft_io*>(table_in_core(own)), path);
    };
    services.next = &next;
    next.close = [](weft_io_file* file) {
      return core().files->next->close(client().files.give_back(file));
    };
    next.close_and_remove = [](weft_io_file* file) {
      return core().files->next->close_and_remove(client().files.give_back(file));
    };
  }
};

template <std::size_t... indices>
void install_watches(std::size_t index, std::index_sequence<indices...> /*all*/) {
  std::array{&Watches<indices>::install...}[index]();
}

}  // namespace

const weft_host* services_for(const Page& page, const int* first_tag) {
  // Each component has one page, so there is room.
  std::size_t index = 0;
  while (clients[index] != nullptr && &clients[index]->page != &page) {
    ++index;
  }
  if (clients[index] == nullptr) {
    Client& client = *(clients[index] = new Client{page, first_tag});
    install_watches(index, std::make_index_sequence<Ledger::most_components>());
    relay_services(client.transport);
    client.host.transport = &client.transport;
    client.host.messages = &client.messages;
    client.host.remote = &client.remote;
    client.host.files = &client.file_services;
  }
  return &clients[index]->host;
}

void require_all_returned() {
  for (const Client* client : clients) {
    if (client != nullptr) {
      client->registrations.require_none("never returned a registration that it had borrowed");
      client->files.require_none("never closed a file that it had from 'open_next'");
    }
  }
}

}  // namespace weft::selftest
