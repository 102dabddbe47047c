// A reduction's input and output as arrays of the datatype's elements. Ranks may use different
// types, but can all cut those arrays at the same places.
#pragma once

#include <memory>

#include "call.hpp"
#include "combination.hpp"

namespace weft::shm {

/// The base of the algorithms that reduce. The operation is predefined.
class Operands : public Algorithm {
 public:
  void begin() const {
    if (staging_) [[unlikely]] {
      const weft_buffer array{staging_->arrays.get(), count, element_};
      check(host->data->copy(&staging_->mine, &array));
    }
  }
  void end() const {
    if (staging_ && staging_->results != 0) [[unlikely]] {
      const weft_buffer array{output, staging_->results, element_};
      check(host->data->copy(&array, &staging_->result));
    }
  }

 protected:
  /// `mine` is all of this rank's input. The call's `receive` has no type if it gets no result.
  Operands(const Lane& lane, const weft_coll_call& call, const weft_buffer& mine)
      : Algorithm{Signature(call, size_of(mine)), 1},
        rank(lane.rank),
        ranks(lane.ranks),
        count(mine.count),
        input(static_cast<const std::byte*>(mine.base)),
        output(static_cast<std::byte*>(call.receive.buffer.base)),
        lane_(lane),
        element_(mine.type) {
    if (mine.type->element != mine.type) [[unlikely]] {
      take_apart(mine, call.receive.buffer, call.kind == WEFT_COLL_EXSCAN && rank == 0);
    }
    kernel_ = host->data->kernel(call.operation, element_);
  }

  Count bytes(Count elements) const { return elements * element_->extent; }
  Count elements_in(const weft_buffer& block) const {
    return block.type == element_ ? block.count : size_of(block) / element_->size;
  }

  /// Posts a range of the input.
  void write(Range range, std::byte* to) const {
    if (element_->dense != 0) [[likely]] {
      lane_.write(to, input + bytes(range.begin), bytes(range.size()));
    } else {
      copy(input + bytes(range.begin), to, range.size());
    }
  }
  /// Leaves the padding of a pair such as MPI_DOUBLE_INT alone.
  void copy(const std::byte* from, std::byte* to, Count elements) const {
    if (element_->dense != 0) [[likely]] {
      copy_bytes(to, from, bytes(elements));
    } else {
      host->data->kernel(host->data->predefined_operation(WEFT_OP_REPLACE), element_)(from, from,
                                                                                      to, elements);
    }
  }
  void combine(const std::byte* left, const std::byte* right, std::byte* out) const {
    kernel_(left, right, out, count);
  }
  template <class Source>
  Combination<Source> combination(Source source) const {
    return {kernel_, element_->extent, source};
  }

  int rank;
  int ranks;
  Count count;
  const std::byte* input;
  std::byte* output;

 private:
  /// For a type that is not an array of its elements: copies that are.
  struct Staging {
    weft_buffer mine;
    weft_buffer result;
    Count results;
    std::unique_ptr<std::byte[]> arrays;
  };

  [[gnu::noinline]] void take_apart(const weft_buffer& mine, const weft_buffer& result,
                                    bool result_stays) {
    const weft_datatype& type = *mine.type;
    // A type with no data may have no element.
    element_ = type.element != nullptr ? type.element : host->data->byte();
    count = elements_in(mine);
    if (type.dense != 0 && element_->dense != 0) {
      input = static_cast<const std::byte*>(offset_by(mine.base, type.true_lower_bound));
      output = static_cast<std::byte*>(offset_by(result.base, type.true_lower_bound));
      return;
    }
    const Count results = result.type != nullptr && !result_stays ? elements_in(result) : 0;
    staging_ = std::make_unique<Staging>(
        Staging{mine, result, results,
                std::make_unique_for_overwrite<std::byte[]>(bytes(count + results))});
    input = staging_->arrays.get();
    output = staging_->arrays.get() + bytes(count);
  }

  const Lane& lane_;
  const weft_datatype* element_;
  weft_kernel kernel_;
  std::unique_ptr<Staging> staging_;
};

}  // namespace weft::shm
