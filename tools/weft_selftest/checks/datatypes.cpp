// What a dt component promises: kernels that give what a plain loop gives, and leave gaps alone.
#include <algorithm>
#include <numeric>
#include <vector>

#include "checks/catalog.hpp"
#include "checks/checks.hpp"

namespace weft::selftest {
namespace {

/// Checks and frees a type whose blocks of `length` bytes start at `starts`.
void check_type(MPI_Datatype type, const std::vector<int>& starts, int length) {
  Bytes memory(starts.back() + length + 64);
  std::iota(memory.begin(), memory.end(), 1);
  Bytes expected_packed;
  Bytes expected_memory(memory.size());
  for (const int start : starts) {
    expected_packed.insert(expected_packed.end(), &memory[start], &memory[start + length]);
    std::copy_n(&memory[start], length, &expected_memory[start]);
  }
  MPI_Type_commit(&type);
  Bytes packed(expected_packed.size());
  const auto size = static_cast<int>(packed.size());
  int position = 0;
  MPI_Pack(memory.data(), 1, type, packed.data(), size, &position, MPI_COMM_SELF);
  require(packed == expected_packed, "{} blocks of {} bytes are packed wrongly", starts.size(),
          length);
  std::fill(memory.begin(), memory.end(), 0);
  position = 0;
  MPI_Unpack(packed.data(), size, &position, memory.data(), 1, type, MPI_COMM_SELF);
  require(memory == expected_memory, "{} blocks of {} bytes are unpacked wrongly", starts.size(),
          length);
  MPI_Type_free(&type);
}

template <class T>
void check_kernels(MPI_Datatype type, const char* name) {
  const auto check = [&](MPI_Op operation, const char* verb, auto apply) {
    for (int count = 1; count < 300; count += 7) {
      std::vector<T> from(count);
      std::vector<T> to(count + 1, 5);
      std::vector<T> expected = to;
      for (int index = 0; index < count; ++index) {
        from[index] = static_cast<T>(index * 3 % 11);
        expected[index] = static_cast<T>(apply(from[index], to[index]));
      }
      MPI_Reduce_local(from.data(), to.data(), count, type, operation);
      require(to == expected, "the {} of {} items of {} is wrong", verb, count, name);
    }
  };
  check(MPI_SUM, "sum", [](T one, T other) { return one + other; });
  check(MPI_PROD, "product", [](T one, T other) { return one * other; });
  check(MPI_MIN, "minimum", [](T one, T other) { return std::min(one, other); });
  check(MPI_MAX, "maximum", [](T one, T other) { return std::max(one, other); });
  if constexpr (std::is_integral_v<T>) {
    check(MPI_BAND, "bitwise and", [](T one, T other) { return one & other; });
    check(MPI_BOR, "bitwise or", [](T one, T other) { return one | other; });
    check(MPI_BXOR, "bitwise xor", [](T one, T other) { return one ^ other; });
    check(MPI_LAND, "logical and", [](T one, T other) { return one != 0 && other != 0; });
    check(MPI_LOR, "logical or", [](T one, T other) { return one != 0 || other != 0; });
    check(MPI_LXOR, "logical xor", [](T one, T other) { return (one != 0) != (other != 0); });
  }
}

/// Two items of a nested type of numbers, and the index of each number as plain loops find it.
class Walk {
 public:
  Walk(int rows, int length, int stride) {
    constexpr int blocks = 3;
    const int row_extent = (blocks - 1) * stride + length;
    MPI_Datatype row = committed_vector(blocks, length, stride, MPI_LONG);
    handle_ = committed_vector(rows, 1, 2, row);
    MPI_Type_free(&row);
    type_ = plain_type(handle_);
    for (int item = 0; item < items; ++item) {
      for (int block = 0; block < rows * blocks; ++block) {
        const int start = (item * (2 * rows - 1) + block / blocks * 2) * row_extent;
        for (int number = 0; number < length; ++number) {
          places.push_back(start + block % blocks * stride + number);
        }
      }
    }
  }
  Walk(const Walk&) = delete;
  Walk& operator=(const Walk&) = delete;
  ~Walk() { MPI_Type_free(&handle_); }

  const weft_datatype* type() const { return type_; }
  weft_buffer over(Numbers& memory) const { return {memory.data(), items, type_}; }

  /// Memory that holds `packed`, with -1 in the gaps.
  Numbers spread(const Numbers& packed) const {
    Numbers memory(places.back() + 2, -1);
    for (std::size_t index = 0; index < places.size(); ++index) {
      memory[places[index]] = packed[index];
    }
    return memory;
  }

  Numbers blank() const { return spread(Numbers(places.size(), -1)); }

  std::vector<int> places;

 private:
  static constexpr int items = 2;
  MPI_Datatype handle_;
  const weft_datatype* type_;
};

/// The fragments cut numbers in two, and go from the last to the first.
void check_fragments(const Walk& walk, const weft_datatype* type) {
  const Numbers numbers = counting(walk.places.size(), 1, 0x01'01'01'01'01);
  Numbers memory = walk.spread(numbers);
  Numbers packed(numbers.size());
  Numbers unpacked = walk.blank();
  const weft_buffer from{memory.data(), walk.over(memory).count, type};
  const weft_buffer to{unpacked.data(), from.count, type};
  for (std::int64_t end = std::ssize(packed) * 8; end > 0; end -= 37) {
    const std::int64_t start = std::max(end - 37, std::int64_t{0});
    const weft_run fragment{reinterpret_cast<char*>(packed.data()) + start,
                            static_cast<std::size_t>(end - start)};
    core().data->pack(&from, start, fragment);
    core().data->unpack(&to, start, fragment);
  }
  require(packed == numbers, "a type is packed wrongly in fragments");
  require(unpacked == memory, "a type is unpacked wrongly in fragments");
}

void check_runs(const Walk& walk) {
  Numbers memory = walk.blank();
  const weft_buffer buffer = walk.over(memory);
  std::vector<weft_run> runs;
  const weft_run_visitor take = [](void* all, weft_run run) {
    static_cast<std::vector<weft_run>*>(all)->push_back(run);
    return 1;
  };
  require(core().data->visit_runs(&buffer, take, &runs) != 0, "'visit_runs' stops unasked");
  std::vector<int> places;
  for (const weft_run& run : runs) {
    for (const long& number : std::span(static_cast<long*>(run.base), run.size / sizeof(long))) {
      places.push_back(static_cast<int>(&number - memory.data()));
    }
  }
  require(places == walk.places, "'visit_runs' shows the wrong runs");
  require(core().data->count_runs(&buffer) >= std::ssize(runs), "'count_runs' counts too few");
  int shown = 0;
  const weft_run_visitor refuse = [](void* count, weft_run) {
    ++*static_cast<int*>(count);
    return 0;
  };
  require(core().data->visit_runs(&buffer, refuse, &shown) == 0 && shown == 1,
          "'visit_runs' goes on after a run was refused");
}

/// The two walks hold equally many numbers.
void check_transfers(const Walk& source, const Walk& target) {
  const std::size_t count = source.places.size();
  Numbers from = source.spread(counting(count, 1));
  Numbers to = target.blank();
  const weft_buffer from_buffer = source.over(from);
  const weft_buffer to_buffer = target.over(to);
  succeeded(core().data->copy(&from_buffer, &to_buffer), "a copy");
  require(to == target.spread(counting(count, 1)), "a copy between two types is wrong");
  const weft_operation* sum = core().data->predefined_operation(WEFT_OP_SUM);
  succeeded(core().data->reduce(sum, &from_buffer, &to_buffer), "a reduction");
  require(to == target.spread(counting(count, 2, 2)), "a reduction between two types is wrong");
  Numbers rest = counting(count - 5, 6);
  succeeded(core().data->reduce_packed(sum, run_of(rest), &to_buffer, 5 * sizeof(long)),
            "a reduction");
  Numbers wanted = counting(count, 3, 3);
  std::ranges::copy(counting(5, 2, 2), wanted.begin());
  require(to == target.spread(wanted), "a reduction from an offset on is wrong");
}

/// An exported type ends with its plan.
void check_import(const Walk& walk, const Walk& other) {
  const auto exported = [](const Walk& which) {
    const weft_run run = core().data->export_type(which.type());
    return Bytes(static_cast<unsigned char*>(run.base),
                 static_cast<unsigned char*>(run.base) + run.size);
  };
  Bytes bytes = exported(walk);
  const weft_datatype* imported = nullptr;
  succeeded(core().data->import_type(run_of(bytes), &imported), "importing a type");
  check_fragments(walk, imported);
  core().data->release(imported);
  // The type's own size and bounds come first, and now disagree with the plan.
  std::copy_n(exported(other).begin(), 4 * sizeof(std::int64_t), bytes.begin());
  require(core().data->import_type(run_of(bytes), &imported) == WEFT_ERR_TYPE,
          "'check' accepts the plan of another type");
}

}  // namespace

void check_packing() {
  for (int length = 1 + rank; length <= 140; length += ranks) {
    for (const int count : {2, 17, 130}) {
      std::vector<int> starts(count);
      MPI_Datatype type = MPI_DATATYPE_NULL;
      for (const int stride : {length + 1, 2 * length, 4 * length}) {
        std::generate(starts.begin(), starts.end(),
                      [&, index = 0]() mutable { return stride * index++; });
        MPI_Type_vector(count, length, stride, MPI_BYTE, &type);
        check_type(type, starts, length);
      }
      std::generate(starts.begin(), starts.end(),
                    [&, next = 0]() mutable { return next += length + 1 + next % 5; });
      MPI_Type_create_indexed_block(count, length, starts.data(), MPI_BYTE, &type);
      check_type(type, starts, length);
    }
  }
}

void check_type_walks() {
  for (const int rows : {1, 4, 50}) {
    const Walk narrow(6 * rows, 1, 3);
    const Walk wide(2 * rows, 3, 4);
    inside(MPI_COMM_SELF, [&](weft_communicator* /*self*/) {
      for (const auto& [one, other] : {std::pair{&narrow, &wide}, {&wide, &narrow}}) {
        check_fragments(*one, one->type());
        check_runs(*one);
        check_transfers(*one, *other);
        check_import(*one, *other);
      }
    });
  }
}

void check_reductions() {
  check_kernels<std::int8_t>(MPI_INT8_T, "int8_t");
  check_kernels<std::uint8_t>(MPI_UINT8_T, "uint8_t");
  check_kernels<std::int16_t>(MPI_INT16_T, "int16_t");
  check_kernels<std::uint16_t>(MPI_UINT16_T, "uint16_t");
  check_kernels<unsigned>(MPI_UNSIGNED, "unsigned");
  check_kernels<unsigned long>(MPI_UNSIGNED_LONG, "unsigned long");
  check_kernels<int>(MPI_INT, "int");
  check_kernels<long>(MPI_LONG, "long");
  check_kernels<float>(MPI_FLOAT, "float");
  check_kernels<double>(MPI_DOUBLE, "double");
}

}  // namespace weft::selftest
