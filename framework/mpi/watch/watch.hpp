// The buffers of an operation, as a memory checker is to see them from its start until the program
// learns of its end. Nothing has a watch unless the program is `under_checker()`.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "data/checked_memory.hpp"
#include "p2p/message/request.hpp"

namespace weft {

class Watch {
 public:
  enum class Role : std::uint8_t {
    sent,     ///< Read, and carried in frames or to a file.
    shared,   ///< Read by a component, which may copy it to shared memory: see Veil.
    written,  ///< Whatever the outcome says.
    received  ///< As far as the outcome says. The rest need not even exist.
  };

  /// Only the first `bytes` of the buffer have that role.
  Watch& add(const Buffer& buffer, Role role, Count bytes = all_bytes);

  void begin();
  /// For an operation that has read its buffers, though the program may not know yet.
  void unveil() { veil_.reset(); }
  /// Has the checker report a buffer that is still to be written, and has been freed.
  void require_room() const;
  /// Does nothing unless the operation has begun and not ended. One that failed may have written
  /// anything or nothing.
  void end(Count received = 0, bool succeeded = true);
  /// The program may now learn of the end in ways that we cannot see, and then free the buffers.
  void disown() { disowned_ = true; }
  bool under_way() const { return under_way_; }

 private:
  struct Use {
    Buffer buffer;
    Ref<const Layout> layout;
    Role role;
    Count bytes;
  };

  std::vector<Use> uses_;
  std::optional<Veil> veil_;
  bool under_way_ = false;
  bool disowned_ = false;
};

/// Comes before any btl or component has a progress hook.
void start_watches();

/// The watch that goes with a request which a component carries out, for as long as that has a
/// handle.
void set_watch(const Request& request, std::shared_ptr<Watch> watch);
/// The same for one that the core carries out. The caller fills it in.
Watch& new_watch(const Request& request);

/// A request starts. A send or a receive gets its watch now, and any other must have it already.
void begin_watch(const Request& request);
/// The program is told that the request is complete.
void end_watch(const Request& request);
/// The request loses its handle.
void drop_watch(const Request& request);

}  // namespace weft
