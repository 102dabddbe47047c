// What it means when `mpi_check` has brought a program to a halt, and what to do about it.
#pragma once

#include <string>
#include <string_view>

#include "observe/snapshot.hpp"

namespace weft {

/// The first of each pair names both causes, since nothing that the ranks show tells them apart.
inline constexpr std::string_view causes_with_sends =
    "either the program relies on sends being buffered, which MPI does not promise, or a message "
    "is never received";
inline constexpr std::string_view remedy_for_sends =
    "post the receives first, or use MPI_Sendrecv, MPI_Isend with a later wait, or MPI_Bsend";
inline constexpr std::string_view causes_with_collectives =
    "either the program relies on a collective call ending before every rank has made it, which "
    "MPI does not promise, or a rank never makes the call";
inline constexpr std::string_view remedy_for_collectives =
    "have all ranks make their collective calls in one order, and before they wait for what "
    "another rank does after its own";

/// The start of the report on a deadlock. Under `mpi_check` it says what is known of the cause,
/// which is more if the ranks have statements.
std::string deadlock_headline(Jobs jobs, bool is_checked);

}  // namespace weft
