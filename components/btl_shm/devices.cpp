// This btl's devices are the two things that it asks of the kernel, and a container may deny.
#include "devices.hpp"

#include <sys/mman.h>

#include <fstream>
#include <weft/descriptor.hpp>
#include <weft/plugin.hpp>

#include "remote_memory.hpp"

namespace weft::shm {
namespace {

/// These are empty if there is no obstacle.
std::string obstacle_to_memory() {
  const Descriptor file(memfd_create("weft", MFD_CLOEXEC));
  return file ? "" : "memfd_create fails: " + system_reason();
}

std::string obstacle_to_single_copy() {
  const char original = 1;
  char copy = 0;
  if (!copy_run(Direction::read, Process(getpid(), false), &original, {&copy, 1})) {
    return "process_vm_readv fails: " + system_reason();
  }
  // At 1, Yama lets in the processes that a rank names, and at 2 only those with CAP_SYS_PTRACE.
  int scope = 0;
  std::ifstream("/proc/sys/kernel/yama/ptrace_scope") >> scope;
  return scope > (geteuid() == 0 ? 2 : 1) ? fmt::format("kernel.yama.ptrace_scope is {}", scope)
                                          : "";
}

void add_device(weft_device_list* list, const char* name, const char* kind,
                const std::string& obstacle, const char* why_unwanted) {
  const weft_device device{sizeof device, name, kind, obstacle.empty() ? "up" : "denied",
                           obstacle.empty() ? why_unwanted : obstacle.c_str()};
  list->add(list, &device);
}

}  // namespace

weft_status list_devices(const weft_host* services, weft_device_list* list) {
  return with_host(services, [&] {
    const bool copies = host->parameters->integer("btl_shm_single_copy") != 0;
    add_device(list, "memfd", "shared memory", obstacle_to_memory(), nullptr);
    add_device(list, "cma", "single copy", obstacle_to_single_copy(),
               copies ? nullptr : "btl_shm_single_copy is false");
  });
}

}  // namespace weft::shm
