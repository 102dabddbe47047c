// What mpirun and its ranks agree on, beyond PMIx itself.
#pragma once

#include <fmt/core.h>
#include <sys/random.h>

#include <array>
#include <cstdint>
#include <string>
#include <weft/error.hpp>

namespace weft {

/// Set by mpirun alone: its process id, and how many CPUs the job may use.
inline constexpr const char* launcher_pid_variable = "WEFT_LAUNCHER_PID";
inline constexpr const char* launcher_cpus_variable = "WEFT_LAUNCHER_CPUS";
/// Which of the job's programs this is, where the launcher was shown only one.
inline constexpr const char* application_number_variable = "WEFT_LAUNCHER_APPNUM";

/// The exit status for an abort code. Only eight bits survive, and a failure must stay one.
constexpr int exit_status_for(int code) {
  const int status = code & 0xff;
  return status == 0 && code != 0 ? 1 : status;
}

/// 128 random bits, in hexadecimal.
inline std::string random_token() {
  std::array<std::uint64_t, 2> bits{};
  if (getentropy(bits.data(), sizeof bits) != 0) {
    fail(WEFT_ERR_OTHER, "the system gave no random numbers: {}", system_reason());
  }
  return fmt::format("{:016x}{:016x}", bits[0], bits[1]);
}

}  // namespace weft
