// What weft_ps prints.
#pragma once

#include <span>
#include <string>

#include "roots.hpp"

namespace weft::ps {

std::string list_as_text(std::span<const Reply> replies);
std::string list_as_json(std::span<const Reply> replies);
std::string job_as_text(const Reply& reply);
std::string job_as_json(const Reply& reply);

}  // namespace weft::ps
