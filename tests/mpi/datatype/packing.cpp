// MPI_Pack and external32 on chosen cases, gaps that another thread owns, and the life of a type.
#include <malloc.h>

#include <array>
#include <atomic>
#include <complex>
#include <thread>

#include "types.hpp"

namespace weft::test {
namespace {

Bytes external(const void* buffer, int count, MPI_Datatype type) {
  MPI_Aint size = 0;
  OK(MPI_Pack_external_size("external32", count, type, &size));
  Bytes bytes(size);
  MPI_Aint position = 0;
  OK(MPI_Pack_external("external32", buffer, count, type, bytes.data(), size, &position));
  EXPECT_EQ(position, size);
  return bytes;
}

template <class Value>
void expect_external(const Value& value, MPI_Datatype type, const Bytes& bytes) {
  EXPECT_EQ(external(&value, 1, type), bytes);
  Value back{};
  MPI_Aint position = 0;
  OK(MPI_Unpack_external("external32", bytes.data(), std::ssize(bytes), &position, &back, 1, type));
  EXPECT_TRUE(back == value);
}

TEST(Packing, External32HasTheStandardsSizesAndByteOrder) {
  expect_external(std::array{1L, -2L}, make(MPI_Type_contiguous, 2, MPI_LONG).committed(),
                  {0, 0, 0, 1, 0xFF, 0xFF, 0xFF, 0xFE});
  expect_external(0xFFFFFFFEUL, MPI_UNSIGNED_LONG, {0xFF, 0xFF, 0xFF, 0xFE});
  expect_external(L'\u20AC', MPI_WCHAR, {0x20, 0xAC});
  expect_external(std::complex(1.0F, -2.0F), MPI_CXX_FLOAT_COMPLEX,
                  {0x3F, 0x80, 0, 0, 0xC0, 0, 0, 0});
  expect_external(std::pair(-1L, 7), MPI_LONG_INT, {0xFF, 0xFF, 0xFF, 0xFF, 0, 0, 0, 7});
  expect_external(1.0L, MPI_LONG_DOUBLE, {0x3F, 0xFF, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0});
  expect_external(-3 - 0x1p-62L, MPI_LONG_DOUBLE,
                  {0xC0, 0, 0x80, 0, 0, 0, 0, 0, 0, 2, 0, 0, 0, 0, 0, 0});
}

TEST(Packing, External32ConvertsLongArraysOfMixedTypes) {
  std::array<std::pair<char, long>, 3000> items;
  Bytes bytes;
  for (int index = 0; auto& item : items) {
    item = {'a' + index % 26, index};
    bytes.insert(bytes.end(),
                 {static_cast<unsigned char>(item.first), 0, 0,
                  static_cast<unsigned char>(index >> 8), static_cast<unsigned char>(index)});
    ++index;
  }
  const Type item = structure({1, 1}, {0, sizeof(long)}, {MPI_CHAR, MPI_LONG});
  expect_external(items, make(MPI_Type_contiguous, items.size(), item).committed(), bytes);
}

TEST(Packing, RefusesWhatDoesNotFitAndKeepsThePosition) {
  const long large = 1L << 31;
  Bytes room(8);
  MPI_Aint wide = 0;
  EXPECT_CLASS(MPI_Pack_external("external32", &large, 1, MPI_LONG, room.data(), 8, &wide),
               MPI_ERR_CONVERSION);
  EXPECT_CLASS(MPI_Pack_external("native", &large, 1, MPI_LONG, room.data(), 8, &wide),
               MPI_ERR_UNSUPPORTED_DATAREP);
  EXPECT_EQ(wide, 0);
  int position = 1;
  long back = 0;
  EXPECT_CLASS(MPI_Pack(&large, 1, MPI_LONG, room.data(), 8, &position, MPI_COMM_SELF),
               MPI_ERR_TRUNCATE);
  EXPECT_CLASS(MPI_Unpack(room.data(), 8, &position, &back, 1, MPI_LONG, MPI_COMM_SELF),
               MPI_ERR_TRUNCATE);
  EXPECT_CLASS(MPI_Pack(nullptr, 1, MPI_INT, room.data(), 8, &position, MPI_COMM_SELF),
               MPI_ERR_BUFFER);
  EXPECT_EQ(position, 1);
}

TEST(Packing, OfNothingNeedsNoBuffer) {
  const Type empty = make(MPI_Type_contiguous, 0, MPI_CHAR).committed();
  unpack_all({}, nullptr, 1, empty);
  EXPECT_EQ(packed(nullptr, 0, MPI_INT), Bytes());
  EXPECT_EQ(external(nullptr, 5, empty), Bytes());
}

TEST(Packing, FromTheBottomUsesAbsoluteAddresses) {
  static short far = 0x0201;
  char near = 3;
  MPI_Aint first = 0;
  MPI_Aint second = 0;
  OK(MPI_Get_address(&far, &first));
  OK(MPI_Get_address(&near, &second));
  const Type type = structure({1, 1}, {first, second}, {MPI_SHORT, MPI_CHAR}).committed();
  EXPECT_EQ(packed(MPI_BOTTOM, 1, type), (Bytes{1, 2, 3}));
  unpack_all({4, 5, 6}, MPI_BOTTOM, 1, type);
  EXPECT_EQ(far, 0x0504);
  EXPECT_EQ(near, 6);
}

using Gaps = WithKernels;

/// Storing a gap's old value would lose some of the other thread's counting.
TEST_F(Gaps, AreNotWrittenEvenWithTheirOwnValue) {
  for (const MPI_Datatype element : {MPI_CHAR, MPI_SHORT, MPI_INT, MPI_DOUBLE}) {
    constexpr int count = 256;
    const Type type = make(MPI_Type_vector, count, 1, 2, element).committed();
    const MPI_Count size = measures(element)[0];
    const Bytes bytes(count * size, 0xEE);
    Bytes memory(2 * bytes.size());
    std::atomic<bool> counting = true;
    int lost = 0;
    std::thread owner([&] {
      volatile unsigned char& gap = memory[(count + 1) * size];
      for (int step = 1; step < 2000000; ++step) {
        lost += gap != (step - 1) % 256 ? 1 : 0;
        gap = step % 256;
      }
      counting = false;
    });
    while (counting) {
      unpack_all(bytes, memory.data(), 1, type);
    }
    owner.join();
    EXPECT_EQ(lost, 0);
  }
}

TEST(Lifetime, OfAMillionTypesLeavesMemoryFlat) {
  const std::array<int, 8> values{};
  std::array<int, 4> room{};
  std::size_t early = 0;
  for (int round = 0; round < 1000000; ++round) {
    MPI_Datatype type = MPI_DATATYPE_NULL;
    int position = 0;
    MPI_Type_vector(2 + round % 3, 1, 2, MPI_INT, &type);
    MPI_Type_commit(&type);
    OK(MPI_Pack(values.data(), 1, type, room.data(), sizeof room, &position, MPI_COMM_SELF));
    MPI_Type_free(&type);
    early = round == 1000 ? mallinfo2().uordblks : early;
  }
  EXPECT_LT(mallinfo2().uordblks, early + 65536);
}

TEST(Lifetime, OfAttributesFollowsDuplicatesAndFrees) {
  int deleted = 0;
  const auto note = [](MPI_Datatype type, int /*keyval*/, void* /*value*/, void* count) {
    ++*static_cast<int*>(count);
    int size = 0;
    return MPI_Type_size(type, &size);
  };
  int keyval = MPI_KEYVAL_INVALID;
  OK(MPI_Type_create_keyval(MPI_TYPE_DUP_FN, note, &keyval, &deleted));
  {
    const Type type = make(MPI_Type_contiguous, 2, MPI_INT);
    OK(MPI_Type_set_attr(type, keyval, &keyval));
    const Type copy = make(MPI_Type_dup, type);
    void* value = nullptr;
    int found = 0;
    OK(MPI_Type_get_attr(copy, keyval, &value, &found));
    EXPECT_EQ(value, &keyval);
    OK(MPI_Type_delete_attr(copy, keyval));
    EXPECT_EQ(deleted, 1);
  }
  EXPECT_EQ(deleted, 2);
  OK(MPI_Type_free_keyval(&keyval));
}

}  // namespace
}  // namespace weft::test
