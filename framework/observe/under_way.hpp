// Work in the btls' hands, which no count of frames shows. While there is any, a wait may yet end.
#pragma once

#include <cstdint>

namespace weft {

struct UnderWay {
  /// Fetches, puts, gets and atomics that a btl has taken and not yet completed. They send no
  /// frame, and may take any time.
  std::int64_t transfers = 0;
  /// Over all endpoints. A btl may hold its output for longer than the frames take to arrive.
  std::int64_t output_holds = 0;
  /// How often a btl has asked to be asked again. Each time ends whatever standstill there was.
  std::uint64_t retries = 0;
};

inline constinit UnderWay under_way;

}  // namespace weft
