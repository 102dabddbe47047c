// This process's view of the parameters: the calls by which the rest of the library reads them.
#pragma once

#include <weft/services/parameters.h>

#include <cstdint>
#include <string>
#include <string_view>

namespace weft {

/// By full name. The first call reads every source. A bad value throws an Error that names the
/// parameter, the value and where it was set. A choice reads as its position, a boolean as 0 or 1.
std::int64_t integer_setting(std::string_view name);
const std::string& text_setting(std::string_view name);

/// Checks the settings that no `mpirun` has checked, which is usually none. Every rank calls it,
/// after `set_reporting_rank`. Only rank 0 warns.
void audit_settings();
/// The errors alone.
void require_valid_settings();

extern const weft_parameter_services parameter_services;

}  // namespace weft
