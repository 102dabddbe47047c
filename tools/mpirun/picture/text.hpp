// A picture in words.
#pragma once

#include <string>
#include <vector>

#include "observe/report/words.hpp"
#include "picture/picture.hpp"

namespace weft::mpirun {

/// Lines on what each rank is doing, with like ranks on one.
std::vector<std::string> picture_in_words(const Picture& picture,
                                          Occasion occasion = Occasion::any);

}  // namespace weft::mpirun
