// What dynamic processes ask of the launcher: new jobs, and published names.
#pragma once

#include <weft/services/dynamic.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string>

namespace weft::launcher {

/// Returns the new job's id, or throws MPI_ERR_SPAWN. It lets go of the gate while it waits.
std::uint64_t spawn(std::span<const weft_program> programs, const char* parent_port);

/// They return false or nothing if the launcher keeps no names; mpirun keeps none.
bool publish(const std::string& service, const std::string& port);
std::optional<std::string> lookup(const std::string& service);
bool unpublish(const std::string& service);

}  // namespace weft::launcher
