// Error codes. A code is one of the standard's classes; or a class together with the reason for one
// failure, also at most MPI_ERR_LASTCODE; or above that, a class or code that the program added.
#pragma once

#include <optional>
#include <string>

namespace weft {

/// Nothing if `code` is no error code.
std::optional<int> class_of(int code);

/// The line for a failure in the current call: "MPI_Send: <reason> (MPI_ERR_RANK)".
std::string failure_line(int code, const std::string& reason);

/// What MPI_Error_string gives, at full length.
std::string error_text(int code);

/// A code of this class whose MPI_Error_string includes `reason`, for the MPI_ERROR of a status.
[[gnu::cold]] int make_error_code(int error_class, const std::string& reason);

/// The value of the attribute MPI_LASTUSEDCODE. Its address is stable.
const int& last_used_error_code();

}  // namespace weft
