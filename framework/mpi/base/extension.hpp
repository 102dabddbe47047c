// How an object owns state whose type it cannot know.
#pragma once

namespace weft {

/// What a higher folder keeps for a communicator or a session. Only that folder looks inside.
struct Extension {
  virtual ~Extension() = default;
};

}  // namespace weft
