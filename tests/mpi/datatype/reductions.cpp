// MPI_Reduce_local against C++'s own operators.
#include <array>
#include <complex>
#include <cstring>
#include <random>

#include "types.hpp"

namespace weft::test {
namespace {

using Reductions = WithKernels;

template <class Number>
Number apply(MPI_Op operation, Number left, Number right) {
  if constexpr (requires { left& right; }) {
    const auto wide_left = static_cast<__uint128_t>(+left);
    const auto wide_right = static_cast<__uint128_t>(+right);
    const std::array<std::pair<MPI_Op, __uint128_t>, 8> results{{{MPI_SUM, wide_left + wide_right},
                                                                 {MPI_PROD, wide_left * wide_right},
                                                                 {MPI_BAND, wide_left & wide_right},
                                                                 {MPI_BOR, wide_left | wide_right},
                                                                 {MPI_BXOR, wide_left ^ wide_right},
                                                                 {MPI_LAND, left && right},
                                                                 {MPI_LOR, left || right},
                                                                 {MPI_LXOR, !left != !right}}};
    for (const auto& [known, result] : results) {
      if (known == operation) {
        return static_cast<Number>(result);
      }
    }
  } else if (operation == MPI_SUM || operation == MPI_PROD) {
    return operation == MPI_SUM ? left + right : left * right;
  }
  if constexpr (requires { left < right; }) {
    return (operation == MPI_MIN) == (left < right) ? left : right;
  }
  return {};
}

template <class Number>
Number random_number(std::mt19937_64& random) {
  if constexpr (requires(Number number) { number.imag(); }) {
    return {random_number<typename Number::value_type>(random),
            random_number<typename Number::value_type>(random)};
  } else if constexpr (requires(Number number) { number % 2; }) {
    return random() % 4 == 0 ? 0 : static_cast<Number>(static_cast<std::int64_t>(random()));
  } else {
    return static_cast<Number>(static_cast<int>(random())) / 977;
  }
}

/// The counts leave every kind of remainder, and one more element must stay as it is.
template <class Number>
void expect_reductions(MPI_Datatype type, const std::vector<MPI_Op>& operations) {
  std::mt19937_64 random(1);
  for (const MPI_Op operation : operations) {
    for (const int count : {0, 1, 3, 16, 37, 128, 255}) {
      std::vector<Number> left(count + 1);
      std::vector<Number> right(count + 1);
      std::vector<Number> expected(count + 1);
      for (int index = 0; index <= count; ++index) {
        left[index] = random_number<Number>(random);
        right[index] = random_number<Number>(random);
        expected[index] =
            index < count ? apply(operation, left[index], right[index]) : right[index];
      }
      OK(MPI_Reduce_local(left.data(), right.data(), count, type, operation));
      EXPECT_TRUE(right == expected)
          << "type " << type << ", operation " << operation << ", count " << count;
    }
  }
}

TEST_F(Reductions, DenseIntegersWrapRound) {
  const std::vector all{MPI_SUM, MPI_PROD, MPI_MIN,  MPI_MAX, MPI_BAND,
                        MPI_BOR, MPI_BXOR, MPI_LAND, MPI_LOR, MPI_LXOR};
  expect_reductions<signed char>(MPI_SIGNED_CHAR, all);
  expect_reductions<unsigned char>(MPI_UINT8_T, all);
  expect_reductions<short>(MPI_INTEGER2, all);
  expect_reductions<unsigned short>(MPI_UNSIGNED_SHORT, all);
  expect_reductions<int>(MPI_INT, all);
  expect_reductions<unsigned>(MPI_UINT32_T, all);
  expect_reductions<long>(MPI_LONG, all);
  expect_reductions<unsigned long>(MPI_UNSIGNED_LONG, all);
  expect_reductions<__int128_t>(MPI_INTEGER16, all);
  expect_reductions<unsigned char>(MPI_BYTE, {MPI_BAND, MPI_BOR, MPI_BXOR});
  expect_reductions<int>(MPI_LOGICAL, {MPI_LAND, MPI_LOR, MPI_LXOR});
}

TEST_F(Reductions, DenseRealsAndComplexNumbersGiveTheBitsOfPlainCode) {
  const std::vector all{MPI_SUM, MPI_PROD, MPI_MIN, MPI_MAX};
  expect_reductions<float>(MPI_FLOAT, all);
  expect_reductions<double>(MPI_DOUBLE_PRECISION, all);
  expect_reductions<long double>(MPI_LONG_DOUBLE, all);
#ifdef __SIZEOF_FLOAT128__
  expect_reductions<__float128>(MPI_REAL16, all);
#endif
  expect_reductions<std::complex<float>>(MPI_COMPLEX, {MPI_SUM, MPI_PROD});
  expect_reductions<std::complex<double>>(MPI_C_DOUBLE_COMPLEX, {MPI_SUM, MPI_PROD});
  expect_reductions<std::complex<long double>>(MPI_CXX_LONG_DOUBLE_COMPLEX, {MPI_SUM, MPI_PROD});
}

template <class Value, class Index = int>
void expect_locations(MPI_Datatype pair) {
  struct Pair {
    Value value;
    Index index;
  };
  using Pairs = std::array<Pair, 4>;
  const auto fill = [](Pairs& pairs, int padding, const std::vector<int>& numbers) {
    std::memset(&pairs, padding, sizeof pairs);
    for (std::size_t index = 0; index < pairs.size(); ++index) {
      pairs[index].value = numbers[2 * index];
      pairs[index].index = numbers[2 * index + 1];
    }
  };
  const Type four = make(MPI_Type_contiguous, 4, pair).committed();
  for (const bool derived : {false, true}) {
    for (const MPI_Op operation : {MPI_MAXLOC, MPI_MINLOC}) {
      std::array<Pairs, 3> sides;
      fill(sides[0], 0x11, {5, 0, 9, 1, 7, 2, 7, 6});
      fill(sides[1], 0x22, {9, 1, 5, 0, 7, 3, 7, 4});
      fill(sides[2], 0x22,
           operation == MPI_MAXLOC ? std::vector{9, 1, 9, 1, 7, 2, 7, 4}
                                   : std::vector{5, 0, 5, 0, 7, 2, 7, 4});
      OK(MPI_Reduce_local(&sides[0], &sides[1], derived ? 1 : 4, derived ? four : Type(pair),
                          operation));
      const auto* bytes = reinterpret_cast<const unsigned char*>(&sides[1]);
      EXPECT_TRUE(std::equal(bytes, bytes + sizeof(Pairs), bytes + sizeof(Pairs)));
    }
  }
}

TEST_F(Reductions, LocationsPreferTheLowerIndexAndLeavePaddingAlone) {
  expect_locations<short>(MPI_SHORT_INT);
  expect_locations<int>(MPI_2INT);
  expect_locations<long>(MPI_LONG_INT);
  expect_locations<float>(MPI_FLOAT_INT);
  expect_locations<double>(MPI_DOUBLE_INT);
  expect_locations<float, float>(MPI_2REAL);
  expect_locations<double, double>(MPI_2DOUBLE_PRECISION);
}

TEST_F(Reductions, OfTheUserGetTheirOperandsInOrderAndTheType) {
  MPI_User_function* subtract = [](void* in, void* in_out, int* length, MPI_Datatype* type) {
    const MPI_Count step = measures(*type)[2] / MPI_Count{sizeof(int)};
    for (MPI_Count at = 0; at < *length * step; at += step) {
      static_cast<int*>(in_out)[at] = static_cast<int*>(in)[at] - static_cast<int*>(in_out)[at];
    }
  };
  MPI_Op operation = MPI_OP_NULL;
  OK(MPI_Op_create(subtract, 0, &operation));
  const std::vector left{10, 0, 20, 0};
  std::vector right{1, -1, 2, -1};
  OK(MPI_Reduce_local(left.data(), right.data(), 2,
                      make(MPI_Type_create_resized, MPI_INT, 0, 8).committed(), operation));
  EXPECT_EQ(right, (std::vector{9, -1, 18, -1}));
  int commutes = 1;
  OK(MPI_Op_commutative(operation, &commutes));
  EXPECT_EQ(commutes, 0);
  OK(MPI_Op_free(&operation));
  EXPECT_EQ(operation, MPI_OP_NULL);
}

TEST_F(Reductions, ThatTheStandardDoesNotDefineAreRefused) {
  std::array<double, 4> room{};
  const Type mixed = structure({1, 1}, {0, 4}, {MPI_INT, MPI_FLOAT}).committed();
  EXPECT_CLASS(MPI_Reduce_local(&room[0], &room[2], 1, mixed, MPI_SUM), MPI_ERR_OP);
  EXPECT_CLASS(MPI_Reduce_local(&room[0], &room[2], 1, MPI_DOUBLE, MPI_BOR), MPI_ERR_OP);
  EXPECT_CLASS(MPI_Reduce_local(&room[0], &room[2], 1, MPI_COMPLEX, MPI_MAX), MPI_ERR_OP);
  EXPECT_CLASS(MPI_Reduce_local(&room[0], &room[2], 1, MPI_INT, MPI_MAXLOC), MPI_ERR_OP);
  EXPECT_CLASS(MPI_Reduce_local(&room[0], &room[2], 1, MPI_INT, MPI_REPLACE), MPI_ERR_OP);
  EXPECT_CLASS(MPI_Reduce_local(MPI_IN_PLACE, &room[2], 1, MPI_INT, MPI_SUM), MPI_ERR_BUFFER);
  MPI_Op sum = MPI_SUM;
  EXPECT_CLASS(MPI_Op_free(&sum), MPI_ERR_OP);
}

}  // namespace
}  // namespace weft::test
