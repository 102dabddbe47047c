// What a dt component promises: kernels that give what a plain loop gives, and leave gaps alone.
#include <algorithm>
#include <numeric>
#include <vector>

#include "checks.hpp"

namespace weft::selftest {
namespace {

using Bytes = std::vector<unsigned char>;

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
void check_operations(MPI_Datatype type, const char* name) {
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

void check_reductions() {
  check_operations<std::int8_t>(MPI_INT8_T, "int8_t");
  check_operations<std::uint16_t>(MPI_UINT16_T, "uint16_t");
  check_operations<int>(MPI_INT, "int");
  check_operations<long>(MPI_LONG, "long");
  check_operations<float>(MPI_FLOAT, "float");
  check_operations<double>(MPI_DOUBLE, "double");
}

}  // namespace weft::selftest
