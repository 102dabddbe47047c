// What it means when `mpi_check` has brought a program to a halt, and what to do about it.
#pragma once

#include <string>
#include <string_view>

#include "observe/snapshot.hpp"

namespace weft {

/// The first of each pair completes "the program ...".
inline constexpr std::string_view reliance_on_sends =
    "works only because sends are buffered, which MPI does not promise";
inline constexpr std::string_view remedy_for_sends =
    "post the receives first, or use MPI_Sendrecv, MPI_Isend with a later wait, or MPI_Bsend";
inline constexpr std::string_view reliance_on_collectives =
    "works only because a collective call can end before every rank has made it, which MPI does "
    "not promise";
inline constexpr std::string_view remedy_for_collectives =
    "have all ranks make their collective calls in one order, and before they wait for what "
    "another rank does after its own";

/// The start of the report on a deadlock. It names the cause if `mpi_check` has a part in it.
std::string deadlock_headline(Jobs jobs);

}  // namespace weft
