// The component's parameters, and this process's PID namespace, as read when it opens.
#pragma once

#include <cstddef>
#include <cstdint>

namespace weft::shm {

struct Settings {
  std::size_t eager_limit;
  std::size_t fragment_size;
  std::size_t ring_size;
  std::size_t large_rings;
  std::size_t spare_rings;
  bool single_copy;
  std::size_t shared_copy_size;
  std::uint64_t pid_namespace;
};

}  // namespace weft::shm
