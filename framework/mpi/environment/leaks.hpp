// What a program has left behind when it finalizes.
#pragma once

namespace weft {

/// Warns of requests and objects that the program has not freed.
void check_leaks();

}  // namespace weft
