// What a message is matched by.
#pragma once

#include <weft/btl.h>

#include <bit>
#include <cstdint>

namespace weft {

/// The same values as MPI_ANY_SOURCE and MPI_ANY_TAG.
inline constexpr int any_source = -1;
inline constexpr int any_tag = -2;

/// A message matches only within its context. A communicator owns the contexts from its id, a
/// multiple of `contexts_per_communicator`, upwards. A context needs no setting up, so a message
/// may arrive before its communicator exists.
using Context = std::uint64_t;

/// What travels in each of a communicator's contexts.
enum class ContextUse : Context {
  program,     ///< The program's own messages.
  components,  ///< Those of the message services.
  finalize,    ///< None, but it names the council of the job's last barriers.
  checks       ///< What `mpi_check` tells other ranks about collective calls.
};
inline constexpr Context contexts_per_communicator = 4;

constexpr Context context_for(Context id, ContextUse use) {
  return id + static_cast<Context>(use);
}

constexpr ContextUse use_of(Context context) {
  return static_cast<ContextUse>(context % contexts_per_communicator);
}

/// The id of the communicator that owns the context.
constexpr Context communicator_of(Context context) {
  return context - context % contexts_per_communicator;
}

struct Envelope {
  Context context = 0;
  std::int32_t source = 0;  ///< The sender's rank in its own group.
  std::int32_t tag = 0;

  bool operator==(const Envelope&) const = default;

  /// An envelope is exactly a frame's header.
  weft_frame_header header() const { return std::bit_cast<weft_frame_header>(*this); }
  static Envelope from(weft_frame_header header) { return std::bit_cast<Envelope>(header); }
};

}  // namespace weft
