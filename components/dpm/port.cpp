// A port's name reads "weft:ID:SECRET", and then ",ADDRESS/TCP-PORT" for each way in from other
// machines. The id names a local socket, which other users can list; the secret they cannot.
#include "port.hpp"

#include <weft/services/dynamic.h>

#include <algorithm>
#include <weft/naming.hpp>

namespace weft::dpm {
namespace {

constexpr std::string_view name_prefix = "weft:";
constexpr std::size_t id_size = 16;
constexpr std::size_t secret_size = 32;
constexpr std::size_t secret_start = name_prefix.size() + id_size + 1;
constexpr std::size_t addresses_start = secret_start + secret_size;

constexpr std::string_view welcome = "weft:welcome";
constexpr std::string_view confirmation = "!";

/// Beyond this many callers that have not given the secret, the oldest is dropped.
constexpr std::size_t most_strangers = 16;
/// How long a machine has to answer at all. Waiting for MPI_Comm_accept does not count.
constexpr std::chrono::seconds reach_time{20};

Address local_address_of(const std::string& name) {
  return Address::local("weft-port-" + name.substr(name_prefix.size(), id_size));
}

std::string greeting_for(const std::string& name) {
  return name.substr(0, addresses_start);
}

/// Takes the same time wherever the two differ. They are of one length.
bool same_secret(std::string_view given, std::string_view expected) {
  unsigned difference = 0;
  for (std::size_t index = 0; index < expected.size(); ++index) {
    difference |= given[index] ^ expected[index];
  }
  return difference == 0;
}

[[noreturn]] void fail_malformed(const std::string& name) {
  fail(WEFT_ERR_PORT, "'{}' is not a name from MPI_Open_port", describe_port(name));
}

/// One of the ways to a port. They are tried all at once, since some may lead nowhere for minutes.
struct Attempt {
  Descriptor socket;
  bool greeted = false;
  std::string answer;

  /// Returns false once this way has failed.
  bool advance(const std::string& greeting) {
    if (!greeted) {
      greeted = send_short(socket.get(), greeting);
      return greeted || errno == EAGAIN;
    }
    return read_up_to(socket.get(), answer, welcome.size()) != Reading::ended &&
           welcome.starts_with(answer);
  }
};

std::list<Attempt> start_attempts(const std::string& name) {
  const std::vector<Address> addresses = remote_addresses_of(name);
  std::list<Attempt> attempts;
  if (Descriptor local = start_connecting(local_address_of(name))) {
    if (!has_own_user_at_far_end(local.get())) {
      fail(WEFT_ERR_PORT, "the port {} belongs to another user", describe_port(name));
    }
    attempts.push_back({std::move(local)});
    return attempts;
  }
  if (errno != ECONNREFUSED) {
    fail(WEFT_ERR_PORT, "cannot connect to the port {}: {}", describe_port(name), system_reason());
  }
  for (const Address& address : addresses) {
    if (Descriptor socket = start_connecting(address)) {
      attempts.push_back({std::move(socket)});
    }
  }
  return attempts;
}

}  // namespace

std::vector<Address> remote_addresses_of(const std::string& name) {
  if (!name.starts_with(name_prefix) || name.size() < addresses_start ||
      name.size() >= WEFT_PORT_NAME_SIZE || name[secret_start - 1] != ':') {
    fail_malformed(name);
  }
  std::vector<Address> addresses;
  for (std::size_t comma = addresses_start; comma < name.size();) {
    const std::size_t end = std::min(name.find(',', comma + 1), name.size());
    const std::optional<Address> address = Address::parse(name.substr(comma + 1, end - comma - 1));
    if (name[comma] != ',' || !address) {
      fail_malformed(name);
    }
    addresses.push_back(*address);
    comma = end;
  }
  return addresses;
}

Port::Port(const std::vector<Address>& addresses)
    : name_(fmt::format("{}{}:{}", name_prefix, random_token().substr(0, id_size), random_token())),
      greeting_(greeting_for(name_)) {
  if (!listeners_.emplace_back(listen_at(local_address_of(name_)))) {
    fail(WEFT_ERR_OTHER, "cannot open a port: {}", system_reason());
  }
  for (const Address& address : addresses) {
    Descriptor listener = listen_at(address);
    const std::string text = listener ? fmt::format(",{}", Address::of(listener.get()).text()) : "";
    if (listener && name_.size() + text.size() < WEFT_PORT_NAME_SIZE) {
      name_ += text;
      listeners_.push_back(std::move(listener));
    }
  }
}

/// Looks at callers, new and old, until one has given the secret. It does not wait.
Descriptor Port::next_client() {
  // A bound on new callers, so that a flood of them cannot keep us from making progress.
  std::size_t turns = most_strangers;
  for (auto caller = callers_.begin();;) {
    for (auto listener = listeners_.begin(); caller == callers_.end(); ++listener) {
      if (listener == listeners_.end() || turns == 0) {
        return {};
      }
      if (Descriptor socket = take_connection(listener->get())) {
        if (callers_.size() == most_strangers) {
          callers_.pop_front();
        }
        caller = callers_.insert(callers_.end(), {std::move(socket)});
        --turns;
      } else if (errno == EMFILE || errno == ENFILE) {
        fail(WEFT_ERR_OTHER, "cannot accept a client: {}", system_reason());
      }
    }
    const Reading reading = read_up_to(caller->socket.get(), caller->greeting, greeting_.size());
    if (reading == Reading::incomplete) {
      ++caller;
      continue;
    }
    Caller settled = std::move(*caller);
    caller = callers_.erase(caller);
    if (reading == Reading::complete && same_secret(settled.greeting, greeting_)) {
      return std::move(settled.socket);
    }
  }
}

Descriptor Port::accept(Deadline deadline) {
  while (!closed_) {
    if (Descriptor client = next_client()) {
      std::string answer;
      if (send_short(client.get(), welcome) &&
          await_bytes(client.get(), answer, confirmation.size(), {}, "a client to confirm") ==
              Reading::complete) {
        return client;
      }
      continue;
    }
    std::vector<pollfd> awaited;
    awaited.reserve(listeners_.size() + callers_.size());
    for (const Descriptor& listener : listeners_) {
      awaited.push_back({listener.get(), POLLIN, 0});
    }
    for (const Caller& caller : callers_) {
      awaited.push_back({caller.socket.get(), POLLIN, 0});
    }
    if (!await(awaited, deadline, "a client to connect")) {
      return {};
    }
  }
  fail(WEFT_ERR_PORT, "the port {} was closed", describe_port(name_));
}

void Port::close() {
  closed_ = true;
  for (const Descriptor& listener : listeners_) {
    shutdown(listener.get(), SHUT_RDWR);
  }
}

Descriptor connect_to_port(const std::string& name, Deadline deadline) {
  std::list<Attempt> attempts = start_attempts(name);
  const Clock::time_point reach_deadline = Clock::now() + reach_time;
  while (true) {
    attempts.remove_if([&](Attempt& attempt) {
      return !attempt.advance(greeting_for(name)) ||
             (!attempt.greeted && Clock::now() >= reach_deadline);
    });
    if (attempts.empty()) {
      fail(WEFT_ERR_PORT,
           "nobody accepts at the port {}: it is closed, its name is wrong, or its machine cannot "
           "be reached",
           describe_port(name));
    }
    std::vector<pollfd> awaited;
    Deadline next = deadline;
    for (Attempt& attempt : attempts) {
      if (attempt.answer == welcome) {
        send_short(attempt.socket.get(), confirmation);
        return std::move(attempt.socket);
      }
      awaited.push_back(
          {attempt.socket.get(), static_cast<short>(attempt.greeted ? POLLIN : POLLOUT), 0});
      next = attempt.greeted ? next : std::min(next.value_or(reach_deadline), reach_deadline);
    }
    if (!await(awaited, next, "the port's owner to accept") && next == deadline) {
      fail(WEFT_ERR_PORT, "the owner of the port {} did not accept within the timeout",
           describe_port(name));
    }
  }
}

std::string describe_port(const std::string& name) {
  const std::size_t addresses = std::min(name.size(), addresses_start);
  if (!name.starts_with(name_prefix) || name.size() <= secret_start) {
    return name.substr(0, WEFT_PORT_NAME_SIZE);
  }
  return name.substr(0, secret_start) + "..." + name.substr(addresses, WEFT_PORT_NAME_SIZE);
}

}  // namespace weft::dpm
