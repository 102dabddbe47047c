// Many ranks' stacks as one tree, in which calls that they share stand once.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "picture/picture.hpp"

namespace weft::mpirun {

/// Lines, indented by depth. `label` follows the ranks' numbers. There are none if no rank has a
/// stack, or a reason for having none.
std::vector<std::string> stacks_in_words(std::span<const RankPicture* const> ranks,
                                         const std::string& label);

}  // namespace weft::mpirun
