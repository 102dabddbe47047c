// The standard streams of ranks: pipes, pseudo-terminals, and the way in for standard input.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <weft/descriptor.hpp>

namespace weft::mpirun {

/// Makes output that cannot be written an error from `write`, and never a signal or a write to
/// some other file. Call it before anything is opened. Programs that we execute inherit no handler.
void guard_standard_streams();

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

/// Our standard input, of which no read gives more than 4096 bytes. A thread copies it, unless it
/// is a terminal. PRRTE's daemons drop a longer piece, and prterun sends them whatever it has read.
Descriptor standard_input_in_pieces();

/// Our standard output or error, if the path leads to the same file.
std::optional<int> own_stream_to(const std::string& path);

/// Blocks as long as it must. Returns false, with errno set, if the bytes cannot be written.
bool write_all(int descriptor, std::string_view bytes);

}  // namespace weft::mpirun
