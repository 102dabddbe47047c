// Any bytes as the name of a port. Nothing is connected to.
#include <weft/error.hpp>

#include "components/dpm/port.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string name(data, data + size);
  weft::dpm::describe_port(name);
  try {
    for (const weft::dpm::Address& address : weft::dpm::remote_addresses_of(name)) {
      address.text();
    }
  } catch (const weft::Error&) {
    return 0;
  }
  return 0;
}
