// A picture in words.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "observe/report/words.hpp"
#include "picture/picture.hpp"

namespace weft::mpirun {

std::vector<JobSnapshot> snapshot_in(const Picture& picture);

/// Lines on what each rank is doing, with like ranks on one, and then the stacks if there are any.
/// Here and below, `chosen` is as the ranks of a PictureRequest.
std::vector<std::string> picture_in_words(const Picture& picture, std::span<const int> chosen = {},
                                          Occasion occasion = Occasion::any);

/// Lines that give the ranks' hosts and pids.
std::vector<std::string> processes_in_words(const Picture& picture, std::span<const int> chosen);

}  // namespace weft::mpirun
