// The component's parameters, and facts about this process and its job, as read when it opens.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

namespace weft::shm {

/// In the order of the parameter's choices.
enum class CopyWay : std::uint8_t { observed, cached, streaming, single };

struct Settings {
  /// The `btl_base_verbose` from which each long copy is traced.
  static constexpr int trace_level = 3;

  /// Unless it is set, each ring has its own.
  std::optional<std::size_t> eager_limit;
  std::size_t fragment_size;
  std::size_t ring_size;
  std::size_t large_rings;
  std::size_t spare_rings;
  CopyWay copy_way;
  bool single_copy;
  std::size_t shared_copy_size;
  bool traced;
  std::uint64_t pid_namespace;
  bool fault_tolerant;
};

}  // namespace weft::shm
