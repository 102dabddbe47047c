// Making and mapping the ledger. A process keeps it until it ends.
#include "relay/ledger.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <new>
#include <system_error>

namespace weft::selftest {
namespace {

void* map_ledger(int descriptor) {
  void* memory =
      descriptor < 0 || ftruncate(descriptor, sizeof(Ledger)) != 0
          ? MAP_FAILED
          : mmap(nullptr, sizeof(Ledger), PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  if (memory == MAP_FAILED) {
    throw std::system_error(errno, std::generic_category(), "cannot share memory with the ranks");
  }
  return memory;
}

}  // namespace

Ledger& Ledger::create(std::string& path) {
  const int descriptor = memfd_create("weft_selftest", MFD_CLOEXEC);
  auto* ledger = new (map_ledger(descriptor)) Ledger;
  path = fmt::format("/proc/{}/fd/{}", getpid(), descriptor);
  return *ledger;
}

Ledger& Ledger::open(const std::string& path) {
  const int descriptor = ::open(path.c_str(), O_RDWR | O_CLOEXEC);
  auto* ledger = static_cast<Ledger*>(map_ledger(descriptor));
  close(descriptor);
  return *ledger;
}

}  // namespace weft::selftest
