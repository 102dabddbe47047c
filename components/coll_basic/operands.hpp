// The buffers in which reductions combine their operands.
#pragma once

#include <weft/coll/butterfly.hpp>

#include "team.hpp"

namespace weft::basic {

/// A rank's input and output in a form that every rank can cut at the same places. With a
/// predefined operation ranks may use different types, so that form is an array of the elements.
class Divisible {
 public:
  /// `result` is null on a rank that gets none; `output` is then scratch.
  Divisible(Schedule& schedule, const weft_buffer& mine, const weft_buffer* result)
      : input(mine), schedule_(schedule) {
    const weft_datatype* element = mine.type->element;
    const bool as_given =
        schedule.operation().user_defined != 0 || element == nullptr || element == mine.type;
    if (as_given || (mine.type->dense != 0 && element->dense != 0)) {
      output = result != nullptr ? *result : schedule.scratch.like(mine);
      if (!as_given) {
        input = view_as(input, element);
        output = view_as(output, element);
      }
    } else {
      input = output = schedule.scratch.like({nullptr, size_of(mine) / element->size, element});
      schedule.copy(mine, input);
      destination_ = result;
    }
  }

  /// Call once `output` is complete.
  void deliver() const {
    if (destination_ != nullptr) {
      schedule_.copy(output, *destination_);
    }
  }

  weft_buffer input;
  weft_buffer output{};

 private:
  Schedule& schedule_;
  const weft_buffer* destination_ = nullptr;
};

/// A partial result that grows by merging with others. It starts as the caller's input, which must
/// not be written, and moves between two buffers so that it is seldom copied.
class Partial {
 public:
  /// Whether operands of a commutative operation may change sides. Even a sum's bits can depend on
  /// that, when it is of NaNs, so they may not where several ranks work out the same value.
  enum class Sides : std::uint8_t { fixed, free };

  /// `result`, if not null, is used as one of the two buffers.
  Partial(Schedule& schedule, const weft_buffer& mine, const weft_buffer* result, Sides sides)
      : range{0, mine.count},
        schedule_(schedule),
        value_(mine),
        writable_(result != nullptr && result->base == mine.base),
        either_way_(schedule.can_reverse(*mine.type) ||
                    (sides == Sides::free && schedule.operation().commutative != 0)) {
    if (result != nullptr && !writable_) {
      spare_ = *result;
    }
  }

  weft_buffer value(Range part) const { return slice(value_, part); }
  weft_buffer value() const { return value(range); }

  /// Where to receive the next operand.
  weft_buffer landing() {
    if (spare_.type == nullptr) {
      spare_ = schedule_.scratch.like(value_);
    }
    return slice(spare_, range);
  }

  /// Merges with what has landed, which came from lower ranks or from higher.
  void merge(bool from_lower) {
    if (either_way_ ? !writable_ : !from_lower) {
      fold(value(), landing(), !from_lower);
      std::swap(value_, spare_);
      if (!writable_) {
        spare_ = {};
      }
    } else {
      if (!writable_) {
        const weft_buffer own = schedule_.scratch.like(value_);
        schedule_.copy(value(), slice(own, range));
        value_ = own;
      }
      fold(landing(), value(), from_lower);
    }
    writable_ = true;
  }

  /// The items that this rank is still working on.
  Range range;

 private:
  void fold(const weft_buffer& from, const weft_buffer& to, bool from_lower) {
    if (from_lower || !schedule_.can_reverse(*to.type)) {
      schedule_.reduce(from, to);
    } else {
      schedule_.reduce_reversed(from, to);
    }
  }

  Schedule& schedule_;
  weft_buffer value_;
  weft_buffer spare_{};
  bool writable_;
  /// Whether either operand may take the result.
  bool either_way_;
};

}  // namespace weft::basic
