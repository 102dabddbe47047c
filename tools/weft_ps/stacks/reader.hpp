// `weft_ps --read-stacks`, which a monitor runs for the ranks of its node.
#pragma once

#include <span>
#include <string>

namespace weft::ps {

/// `words` follow the option: see `read_stacks_option`.
void read_stacks_for_monitor(std::span<const std::string> words);

}  // namespace weft::ps
