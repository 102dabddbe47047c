// Every rank's record holds a card, so its lengths are short.
#include "card.hpp"

#include <sys/stat.h>
#include <sys/utsname.h>

#include <algorithm>
#include <fstream>

namespace weft::ucx {
namespace {

template <class Length>
void write_bytes(WireWriter& wire, std::span<const std::byte> bytes) {
  wire.value(static_cast<Length>(bytes.size()));
  for (const std::byte each : bytes) {
    wire.value(each);
  }
}

template <class Length>
std::vector<std::byte> read_bytes(WireReader& wire) {
  std::vector<std::byte> bytes(wire.value<Length>());
  std::ranges::generate(bytes, [&] { return wire.value<std::byte>(); });
  return bytes;
}

}  // namespace

Card Card::of_this_process() {
  utsname system{};
  uname(&system);
  std::string boot = system.nodename;
  std::ifstream("/proc/sys/kernel/random/boot_id") >> boot;
  struct stat space {};
  stat("/proc/self/ns/net", &space);
  return {.host_name = system.nodename,
          .network_stack = std::hash<std::string>()(fmt::format("{} {}", boot, space.st_ino))};
}

void Card::write(WireWriter& wire) const {
  write_bytes<std::uint8_t>(wire, std::as_bytes(std::span(host_name)));
  wire.value(network_stack).value<std::uint8_t>(has_more_than_tcp ? 1 : 0);
  wire.value<std::uint8_t>(heartbeat.count()).value<std::uint8_t>(listeners.size());
  for (const Listener& listener : listeners) {
    write_bytes<std::uint8_t>(wire, listener.address.ip.bytes());
    wire.value(listener.address.port).value(listener.speed).value(listener.worker);
  }
  wire.value<std::uint8_t>(workers.size());
  for (const std::vector<std::byte>& address : workers) {
    write_bytes<std::uint16_t>(wire, address);
  }
}

Card Card::read(WireReader& wire) {
  const std::vector<std::byte> name = read_bytes<std::uint8_t>(wire);
  Card card{.host_name = {reinterpret_cast<const char*>(name.data()), name.size()},
            .network_stack = wire.value<std::uint64_t>(),
            .has_more_than_tcp = wire.value<std::uint8_t>() != 0,
            .heartbeat = std::chrono::seconds(wire.value<std::uint8_t>())};
  card.listeners.resize(wire.value<std::uint8_t>());
  for (Listener& listener : card.listeners) {
    listener = {{IpAddress(read_bytes<std::uint8_t>(wire)), wire.value<std::uint16_t>()},
                wire.value<std::uint16_t>(),
                wire.value<std::uint8_t>()};
  }
  card.workers.resize(wire.value<std::uint8_t>());
  std::ranges::generate(card.workers, [&] { return read_bytes<std::uint16_t>(wire); });
  return card;
}

// UCX cannot be told to leave a device out for one peer. But its address, whose form all versions
// share, holds each interface as a zero, the family and the IP address, and it passes over one
// whose family it does not have.
std::vector<std::byte> Card::address_by(std::size_t worker, const Listener* kept) const {
  std::vector<std::byte> address = workers.at(worker);
  for (const Listener& listener : listeners) {
    const IpAddress& ip = listener.address.ip;
    if (listener.worker == worker && (kept == nullptr || kept->address.ip != ip)) {
      std::vector<std::byte> entry(2 + ip.bytes().size());
      entry[1] = static_cast<std::byte>(ip.family());
      std::ranges::copy(ip.bytes(), entry.begin() + 2);
      const auto found = std::search(address.begin(), address.end(), entry.begin(), entry.end());
      if (found != address.end()) {
        found[1] = std::byte{AF_UNSPEC};
      }
    }
  }
  return address;
}

}  // namespace weft::ucx
