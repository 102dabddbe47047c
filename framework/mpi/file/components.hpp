// Finding the io that serves a file, for the core or for an io that hands the file on.
#pragma once

#include <weft/io.h>
#include <weft/services/files.h>

#include "mpi/communicator/communicator.hpp"
#include "mpi/info/hints.hpp"

namespace weft {

/// Collective over `communicator`, which is the file's alone. `mode` has the bits of weft/io.h.
weft_io_file* open_with_io(Ref<Communicator> communicator, const char* path, int mode,
                           Hints& hints);
void remove_with_io(const char* path, Hints& hints);

/// The entries for a file from `open_with_io`, whichever io serves it. It has all of them but
/// `open` and `remove`.
extern const weft_io any_io;
/// A function of the io that serves the file, by which to name that io.
const void* any_entry_of(weft_io_file* file);
/// A path that means what the file's did when it was opened.
std::string lasting_path_of(weft_io_file* file);

extern const weft_file_services file_services;

}  // namespace weft
