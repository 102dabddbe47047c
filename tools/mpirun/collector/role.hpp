// `mpirun --collect`: the collector of one job on one node, as the node's first rank starts it.
#pragma once

namespace weft::mpirun {

[[noreturn]] void become_collector();

}  // namespace weft::mpirun
