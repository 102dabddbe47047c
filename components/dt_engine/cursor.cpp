// A cursor reads ahead by walking the plan until it has a batch of strips.
#include "cursor.hpp"

#include "walker.hpp"

namespace weft::dt {

class StripReader : public Walker<StripReader> {
 public:
  explicit StripReader(Cursor& cursor) : Walker(Plan(cursor.buffer_.type->plan)), cursor_(cursor) {}

  bool run(Address address, Count size) { return append({address, size, 1, 0}); }

  bool whole(Part part, const Places& places) {
    if (part.node != plain_run || places.displacements != nullptr) {
      return one_by_one(part, places);
    }
    return append({places.base, part.size, places.count, places.stride});
  }

 private:
  bool append(const Strip& strip) {
    cursor_.strips_[cursor_.filled_++] = strip;
    cursor_.offset_ += strip.size * strip.count;
    return cursor_.filled_ < cursor_.strips_.size();
  }

  Cursor& cursor_;
};

Cursor::Cursor(const weft_buffer& buffer, Count offset, Count size)
    : buffer_(buffer), offset_(offset), end_(offset + size) {
  if (buffer.type->dense != 0) {
    const Address start = reinterpret_cast<Address>(buffer.base) + buffer.type->true_lower_bound;
    strips_[filled_++] = {start + offset, size, 1, 0};
    offset_ = end_;
  }
}

Strip Cursor::peek() {
  if (next_ == filled_) {
    next_ = filled_ = 0;
    StripReader(*this).walk_buffer(buffer_, offset_, end_ - offset_);
  }
  const Strip& strip = strips_[next_];
  return inside_ == 0 ? strip : Strip{strip.base + inside_, strip.size - inside_, 1, 0};
}

void Cursor::skip(Count size, Count count) {
  Strip& strip = strips_[next_];
  if (size != strip.size) {
    inside_ += size * count;
    if (inside_ < strip.size) {
      return;
    }
    inside_ = 0;
    count = 1;
  }
  strip.base += static_cast<Address>(strip.stride) * count;
  strip.count -= count;
  next_ += strip.count == 0 ? 1 : 0;
}

}  // namespace weft::dt
