// Frames that go out in their turn, as the btl finds room for them.
#pragma once

namespace weft {

class Channel;
class Request;

class Outgoing {
 public:
  /// Sends what fits, and returns whether that was everything.
  virtual bool push(Channel& channel) = 0;
  /// The channel has let go of this object, which may now destroy itself.
  virtual void pushed(Channel& channel) = 0;
  /// The same, but the channel has closed or failed first. Returns the request that was waiting for
  /// these frames, if there is one.
  virtual Request* dropped() = 0;

 protected:
  ~Outgoing() = default;

 private:
  friend class Channel;
  Outgoing* next_ = nullptr;
};

}  // namespace weft
