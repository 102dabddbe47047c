// A picture as JSON.
#pragma once

#include <span>
#include <string>

#include "picture/picture.hpp"

namespace weft::mpirun {

/// An array with an object for each job. `chosen` is as the ranks of a PictureRequest.
std::string picture_as_json(const Picture& picture, std::span<const int> chosen);

}  // namespace weft::mpirun
