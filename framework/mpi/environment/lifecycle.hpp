// Starting and stopping the whole library, layer by layer.
#pragma once

namespace weft {

enum class LibraryUser { world, session };

/// The first user starts the library, which is collective over the job.
void use_library(LibraryUser user, int thread_level);
/// The last user stops it, which is collective too and cannot be undone. So once there has been a
/// session, after which there may be another, it stops only when the process exits.
void leave_library();
bool library_has_started();

}  // namespace weft
