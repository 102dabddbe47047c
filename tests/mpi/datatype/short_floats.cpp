// The 16-bit floats, against a search through the list of all their values.
#include <mpi-ext.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <random>

#include "types.hpp"

namespace weft::test {
namespace {

using Shorts = std::vector<std::uint16_t>;

class ShortFormat {
 public:
  ShortFormat(MPI_Datatype of_type, int fraction_bits) : type(of_type) {
    const int one = 1 << fraction_bits;
    const int exponents = sign / one;
    for (int bits = 0; bits <= sign - one; ++bits) {
      const int exponent = std::max(bits / one, 1) - (exponents / 2 - 1) - fraction_bits;
      magnitudes_.push_back(std::ldexp(bits % one + (bits < one ? 0 : one), exponent));
    }
  }

  double value(std::uint16_t bits) const {
    const int place = bits % sign;
    const double magnitude = place < infinity()    ? magnitudes_[place]
                             : place == infinity() ? HUGE_VAL
                                                   : std::nan("");
    return bits < sign ? magnitude : -magnitude;
  }

  std::uint16_t nearest(double number) const {
    const double magnitude = std::min(std::fabs(number), magnitudes_.back());
    auto place =
        std::lower_bound(magnitudes_.begin(), magnitudes_.end(), magnitude) - magnitudes_.begin();
    if (place > 0) {
      const double middle = (magnitudes_[place - 1] + magnitudes_[place]) / 2;
      place -= magnitude < middle || (magnitude == middle && place % 2 != 0) ? 1 : 0;
    }
    return place + (std::signbit(number) ? sign : 0);
  }

  bool is_rounded(std::uint16_t bits, double exact) const {
    return std::isnan(exact) ? std::isnan(value(bits)) : bits == nearest(exact);
  }

  MPI_Datatype type;

 private:
  static constexpr int sign = 0x8000;
  int infinity() const { return static_cast<int>(magnitudes_.size()) - 1; }

  /// By their bits. The last is the power of two in whose place infinity stands.
  std::vector<double> magnitudes_;
};

std::array<ShortFormat, 3> short_formats() {
  return {{{MPIX_C_FLOAT16, 10}, {MPIX_BFLOAT16, 7}, {MPI_REAL2, 10}}};
}

/// Every number once, and some to leave a part of a vector.
Shorts all_shorts() {
  Shorts numbers(0x10000 + 6);
  for (std::size_t index = 0; index < numbers.size(); ++index) {
    numbers[index] = index;
  }
  return numbers;
}

TEST(ShortFloats, RoundToTheNearestAndTiesToEven) {
  std::mt19937 random(16);
  const Shorts left = all_shorts();
  Shorts right = left;
  // Half are so close in size that the sum depends on both.
  for (std::uint16_t& bits : right) {
    bits ^= random() & (random() % 2 == 0 ? 0xFFFF : 0x87FF);
  }
  for (const ShortFormat& format : short_formats()) {
    const auto reduced = [&](MPI_Op operation) {
      Shorts result = right;
      OK(MPI_Reduce_local_c(left.data(), result.data(), std::ssize(left) - 1, format.type,
                            operation));
      EXPECT_EQ(result.back(), right.back());
      return result;
    };
    const std::array got{reduced(MPI_SUM), reduced(MPI_PROD), reduced(MPI_MIN), reduced(MPI_MAX)};
    for (std::size_t at = 0; at + 1 < left.size(); ++at) {
      const double first = format.value(left[at]);
      const double second = format.value(right[at]);
      ASSERT_TRUE(format.is_rounded(got[0][at], first + second)) << first << " + " << second;
      ASSERT_TRUE(format.is_rounded(got[1][at], first * second)) << first << " * " << second;
      ASSERT_EQ(got[2][at], first < second ? left[at] : right[at]);
      ASSERT_EQ(got[3][at], first > second ? left[at] : right[at]);
    }
  }
}

TEST(ShortFloats, MakeComplexNumbers) {
  const ShortFormat half(MPI_REAL2, 10);
  const auto numbers = [&](const std::vector<double>& values) {
    Shorts bits;
    for (const double value : values) {
      bits.push_back(half.nearest(value));
    }
    return bits;
  };
  const Shorts left = numbers({1, 2, 0, 1, 0.5, -3, 2048, 0, 5, 7});
  for (const MPI_Datatype type :
       {MPI_COMPLEX4, MPIX_C_SHORT_FLOAT_COMPLEX, MPIX_CXX_SHORT_FLOAT_COMPLEX}) {
    Shorts sum = numbers({3, 4, 0, 1, 2, 2, 3, 64, 5, -7, 9});
    Shorts product = sum;
    OK(MPI_Reduce_local(left.data(), sum.data(), 5, type, MPI_SUM));
    OK(MPI_Reduce_local(left.data(), product.data(), 5, type, MPI_PROD));
    EXPECT_EQ(sum, numbers({4, 6, 0, 2, 2.5, -1, 2052, 64, 10, 0, 9}));
    EXPECT_EQ(product, numbers({-5, 10, -1, 0, 7, -5, 6144, HUGE_VAL, 74, 0, 9}));
    EXPECT_CLASS(MPI_Reduce_local(left.data(), sum.data(), 1, type, MPI_MAX), MPI_ERR_OP);
  }
}

TEST(ShortFloats, HaveANameASizeAndAnExternalForm) {
  for (const auto& [type, name] :
       {std::pair{MPIX_C_FLOAT16, "MPIX_C_FLOAT16"}, std::pair{MPIX_BFLOAT16, "MPIX_BFLOAT16"}}) {
    std::array<char, MPI_MAX_OBJECT_NAME> text{};
    int length = 0;
    OK(MPI_Type_get_name(type, text.data(), &length));
    EXPECT_STREQ(text.data(), name);
    EXPECT_EQ(measures(type), (Counts{2, 0, 2, 0, 2}));
    Shorts numbers{0x1234, 0x5678, 0x9ABC};
    const Type ends = make(MPI_Type_vector, 2, 1, 2, type).committed();
    EXPECT_EQ(packed(numbers.data(), 1, ends), (Bytes{0x34, 0x12, 0xBC, 0x9A}));
    Bytes external(4);
    MPI_Aint written = 0;
    MPI_Aint read = 0;
    OK(MPI_Pack_external("external32", numbers.data(), 1, ends, external.data(), 4, &written));
    EXPECT_EQ(external, (Bytes{0x12, 0x34, 0x9A, 0xBC}));
    OK(MPI_Unpack_external("external32", external.data(), 4, &read, numbers.data(), 2, type));
    EXPECT_EQ(numbers, (Shorts{0x1234, 0x9ABC, 0x9ABC}));
    EXPECT_CLASS(MPI_Reduce_local(&numbers[0], &numbers[1], 1, type, MPI_BOR), MPI_ERR_OP);
  }
}

/// The sums are exact, so their order does not matter.
TEST(ShortFloatsOfRanks, AreSummedByCollectivesAndInWindows) {
  for (const ShortFormat& format : short_formats()) {
    for (const int count : {1, 20003}) {
      Shorts mine(count);
      Shorts expected(count);
      for (int at = 0; at < count; ++at) {
        mine[at] = format.nearest(0.5 * (at % 7) + rank());
        expected[at] = format.nearest(0.5 * ranks() * (at % 7 + ranks() - 1));
      }
      Shorts sum(count);
      OK(MPI_Allreduce(mine.data(), sum.data(), count, format.type, MPI_SUM, MPI_COMM_WORLD));
      EXPECT_EQ(sum, expected);

      std::uint16_t* memory = nullptr;
      MPI_Win window = MPI_WIN_NULL;
      OK(MPI_Win_allocate(MPI_Aint{2} * count, 2, MPI_INFO_NULL, MPI_COMM_WORLD, &memory, &window));
      std::fill_n(memory, count, 0);
      OK(MPI_Win_fence(0, window));
      for (int target = 0; target < ranks(); ++target) {
        OK(MPI_Accumulate(mine.data(), count, format.type, target, 0, count, format.type, MPI_SUM,
                          window));
      }
      OK(MPI_Win_fence(0, window));
      EXPECT_EQ(Shorts(memory, memory + count), expected);
      OK(MPI_Win_free(&window));
    }
  }
}

}  // namespace
}  // namespace weft::test
