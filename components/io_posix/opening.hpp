// Opening and closing a file.
#pragma once

#include <memory>

#include "file.hpp"

namespace weft::posix {

/// Closes what a file still has open, which may take long.
struct Discard {
  void operator()(File* file) const;
};
using OwnedFile = std::unique_ptr<File, Discard>;

/// Collective. `mode` has the bits of weft/io.h.
OwnedFile open_file(weft_communicator* communicator, const char* path, int mode,
                    const Settings& initial);
void close_file(OwnedFile file);
void close_and_remove_file(OwnedFile file);

}  // namespace weft::posix
