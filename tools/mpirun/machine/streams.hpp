// The standard streams of ranks: pipes, pseudo-terminals, and the way in for standard input.
#pragma once

#include <string_view>
#include <weft/descriptor.hpp>

namespace weft::mpirun {

struct Pipe {
  Descriptor reader;
  Descriptor writer;
};

Pipe make_pipe();

/// For output that will end up on our descriptor `destination`. If that is a terminal, the writer
/// is one too, so that programs buffer and colour as they would with no launcher.
Pipe make_pipe_towards(int destination);

/// What the rank that reads standard input is given. A file or a pipe is handed over as it is. A
/// terminal serves only its foreground process group, so a thread copies from it.
Descriptor share_standard_input();

/// Blocks as long as it must. Returns false, with errno set, if the bytes cannot be written.
bool write_all(int descriptor, std::string_view bytes);

}  // namespace weft::mpirun
