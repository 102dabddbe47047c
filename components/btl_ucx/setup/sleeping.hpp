// Whether an idle process may sleep on the workers' descriptor, and if not, for how long instead.
#pragma once

#include <cstdint>
#include <string>

#include "worker.hpp"

namespace weft::ucx {

class Sleeping {
 public:
  explicit Sleeping(const Workers& workers);

  /// A transport that UCX has opened and that may not wake a sleeper. Empty if there is none.
  const std::string& silent_transport() const { return silent_transport_; }
  void note_progress(bool active) { eventful_ |= active; }
  /// As the btl's entry. With `polling`, something is awaited of which UCX may give no sign.
  bool arm(bool polling);

 private:
  /// In nanoseconds. A nap doubles for as long as nothing happens.
  static constexpr std::int64_t first_nap = 25'000;
  static constexpr std::int64_t longest_nap = 1'000'000;
  /// A peer that has kept us waiting for a few naps is computing, and a turn costs tens of µs.
  static constexpr std::int64_t longest_nap_for_peer = 4'000'000;

  bool descriptor_is_readable() const;

  const Workers& workers_;
  std::string silent_transport_;
  std::int64_t nap_ = first_nap;
  bool eventful_ = true;  ///< Since the last `arm`.
};

}  // namespace weft::ucx
