// Telling the program's threads from those of Weft and its libraries.
#pragma once

#include <cstddef>
#include <vector>

namespace weft {

/// The system's number for the calling thread. Only the first call asks it.
int own_thread_id();
/// Of all threads, in order. There are none where /proc is hidden.
std::vector<int> thread_ids();

/// Whether Weft, or a library that it uses, has started that thread of any process.
bool is_library_thread(int process, int thread);

/// Those that are alive, or 0 where /proc is hidden.
std::size_t count_program_threads();

/// A process ends when its last thread does, but threads of UCX's or ours outlive MPI_Finalize. If
/// the calling thread ends, the process will still exit once the program has no other. A thread
/// that is starting a library passes for that library's, so `is_idle` says that none is in MPI.
void exit_with_last_thread(bool (*is_idle)());

}  // namespace weft
