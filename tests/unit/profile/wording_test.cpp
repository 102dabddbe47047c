// Names fit their room, and cannot act on a terminal.
#include "profile/findings/wording.hpp"

#include <gtest/gtest.h>

namespace weft::mpirun {
namespace {

TEST(Wording, EscapesWhatIsNotHarmlessText) {
  EXPECT_EQ(printable("a\u00e9\u4e2d\x1b\x7f"), "a\u00e9\u4e2d\\x1b\\x7f");
  // A control character of two bytes, an overlong form, a surrogate, and half a character.
  EXPECT_EQ(printable("\xc2\x9b\xc0\xaf\xed\xa0\x80\xe4\xb8"),
            R"(\xc2\x9b\xc0\xaf\xed\xa0\x80\xe4\xb8)");
}

TEST(Wording, CutsALongNameBetweenCharacters) {
  EXPECT_EQ(printable("abcdefghi", 9), "abcdefghi");
  EXPECT_EQ(printable("abcdefghij", 9), "abc...hij");
  EXPECT_EQ(printable("\u4e00\u4e01\u4e02\u4e03\u4e04", 9), "\u4e00...\u4e04");
}

TEST(Wording, KeepsTheFunctionOfASiteThatHasNoLine) {
  const CallSite site{
      .function = "(anonymous namespace)::physics::Grid<std::pair<int, int> >::swap(int)",
      .module = "/lib/libphysics.so.1",
      .offset = 0x2b0bf3};
  EXPECT_EQ(site_in_words(site, 60), "physics::Grid::swap (libphysics.so.1+0x2b0bf3)");
  EXPECT_EQ(site_in_words(site, 33), "physics::Grid::swap (0x2b0bf3)");
  EXPECT_EQ(site_in_words(site, 25), "Grid::swap (0x2b0bf3)");
  EXPECT_EQ(site_in_words({.module = "/bin/solver", .offset = 0x12}), "solver+0x12");
}

}  // namespace
}  // namespace weft::mpirun
