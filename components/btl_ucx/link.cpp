// A hello carries the name of the process that it is for, the path taken, and its sender's card.
#include "link.hpp"

#include <weft/plugin.hpp>

#include "setup/remarks.hpp"
#include "transport.hpp"

namespace weft::ucx {
namespace {

WireReader reader_of(weft_run bytes) {
  return WireReader({static_cast<const std::byte*>(bytes.base), bytes.size});
}

struct Greeting {
  weft_process_name recipient;
  Path path;
  Card card;
};

Greeting read_greeting(weft_run bytes) {
  WireReader wire = reader_of(bytes);
  return {wire.value<weft_process_name>(), wire.value<Path>(), Card::read(wire)};
}

ucp_worker_h worker_for(Path path) {
  const Workers& workers = transport->workers();
  const bool by_tcp = path.kind == Path::Kind::tcp;
  return workers.all()[by_tcp ? workers.card().listeners.at(path.near).worker : 0].handle();
}

}  // namespace

void Link::begin(weft_run address) {
  if (!search_) {
    WireReader wire = reader_of(address);
    search_for(Card::read(wire));
  }
}

void Link::search_for(Card card) {
  const Settings& settings = transport->settings();
  host_name_ = card.host_name;
  dead_ends_.clear();
  search_ =
      std::make_unique<Search>(transport->workers().card(), std::move(card),
                               transport->experience(), settings.chooses_paths, settings.timeout);
}

ucp_ep_h Link::advance() {
  while (const std::optional<Path> path = search_->advance()) {
    ucs_status_t status = UCS_OK;
    if (ucp_ep_h handle = open(search_->peer(), *path, status)) {
      search_.reset();
      return handle;
    }
    search_->reject(explain_failure(status));
  }
  if (search_->has_failed()) {
    dead_ends_ = search_->account();
    search_.reset();
  }
  return nullptr;
}

ucp_ep_h Link::open(const Card& card, Path path, ucs_status_t& status) {
  const Listener* const far = path.kind == Path::Kind::tcp ? &card.listeners.at(path.far) : nullptr;
  const std::vector<std::byte> address =
      path.kind == Path::Kind::any ? card.workers.at(0)
                                   : card.address_by(far != nullptr ? far->worker : 0, far);
  const ucp_ep_params_t wanted{.field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS |
                                             UCP_EP_PARAM_FIELD_ERR_HANDLING_MODE |
                                             UCP_EP_PARAM_FIELD_ERR_HANDLER,
                               .address = reinterpret_cast<const ucp_address_t*>(address.data()),
                               .err_mode = UCP_ERR_HANDLING_MODE_PEER,
                               .err_handler = on_failure_};
  ucp_ep_h handle = nullptr;
  status = ucp.ep_create(worker_for(path), &wanted, &handle);
  if (status != UCS_OK) {
    return nullptr;
  }
  host_name_ = card.host_name;
  path_ = path;
  if (far != nullptr) {
    far_ = far->address;
    transport->watchdog().watch(card, far_, peer_);
  }
  host->report->trace("btl", 2, fmt::format("btl ucx: a link {}", ends()).c_str());
  return handle;
}

std::vector<std::byte> Link::greeting() const {
  WireWriter wire;
  wire.value(peer_).value(path_);
  transport->workers().card().write(wire);
  return wire.take();
}

void Link::check_recipient(weft_run greeting) {
  const Greeting heard = read_greeting(greeting);
  const weft_process_name self = transport->self();
  if (heard.recipient.job != self.job || heard.recipient.rank != self.rank) {
    fail(WEFT_ERR_OTHER,
         "a connection from {} for another process has arrived on {}: two hosts have the same "
         "address; name its interface in btl_ucx_excluded_devices",
         heard.card.host_name, transport->workers().card().host_name);
  }
}

ucp_ep_h Link::answer(weft_run greeting) {
  auto [recipient, path, card] = read_greeting(greeting);
  std::swap(path.near, path.far);
  ucs_status_t status = UCS_OK;
  if (ucp_ep_h handle = open(card, path, status)) {
    search_.reset();
    return handle;
  }
  explain_failure(status);
  search_for(std::move(card));
  return nullptr;
}

void Link::end() {
  search_.reset();
  if (path_.kind == Path::Kind::tcp) {
    transport->watchdog().forget(far_);
  }
}

std::string Link::ends() const {
  const Card& own = transport->workers().card();
  if (path_.kind != Path::Kind::tcp) {
    return fmt::format("from {} to {}", own.host_name, host_name_);
  }
  return fmt::format("from {} ({}) to {} ({})", own.host_name,
                     own.listeners[path_.near].address.ip.text(), host_name_, far_.ip.text());
}

std::string Link::describe_failure(ucs_status_t status, bool was_connected) const {
  const Settings& settings = transport->settings();
  std::string cause = explain_failure(status);
  if (leads_nowhere()) {
    cause = dead_ends_;
  } else if (path_.kind == Path::Kind::tcp && transport->watchdog().found_silent(far_.ip)) {
    cause = fmt::format("no answer in {} s, which is btl_ucx_timeout", settings.timeout.count());
  }
  if (was_connected) {
    return fmt::format(
        "UCX lost its connection {} ({}): the process died, or the network between the two failed",
        ends(), cause);
  }
  return fmt::format(
      "UCX cannot connect {} with transports '{}' and devices '{}' ({}); unless the process has "
      "ended, the two need a network in common, and no firewall between them",
      ends(), settings.transports, settings.devices, cause);
}

}  // namespace weft::ucx
