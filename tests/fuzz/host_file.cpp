// Any bytes as a host file and as a list of hosts.
#include "input_file.hpp"
#include "tools/mpirun/command/hosts.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace weft::mpirun;
  for (const bool as_file : {true, false}) {
    std::vector<Host> hosts;
    try {
      as_file ? add_host_file(hosts, weft::fuzz::InputFile(data, size).path())
              : add_host_list(hosts, {data, data + size});
    } catch (const Failure&) {
      continue;
    }
    for (const Host& host : hosts) {
      if (host.name.empty() || host.slots.value_or(1) < 0) {
        std::abort();
      }
    }
  }
  return 0;
}
