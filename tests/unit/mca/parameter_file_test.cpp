// Parameter files and tune files, as people really save them.
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include "mca/parameters/sources.hpp"

namespace weft {
namespace {

struct Reading {
  Names lines;  ///< "LINE NAME=VALUE" for each assignment, then "NAME=VALUE" for each export.
  Names warnings;
  std::string failure;
};

Reading read_bytes(std::string_view bytes, Source source = Source::file) {
  const int file = memfd_create("parameters", 0);
  EXPECT_EQ(write(file, bytes.data(), bytes.size()), static_cast<ssize_t>(bytes.size()));
  Sources sources;
  Reading reading;
  reading.failure =
      read_parameter_file("/proc/self/fd/" + std::to_string(file), source, sources).value_or("");
  close(file);
  for (const Assignment& each : sources.assignments) {
    reading.lines.push_back(std::to_string(each.line) + ' ' + each.name + '=' + each.value);
  }
  for (const NamedValue& each : sources.exports) {
    reading.lines.push_back(each.name + '=' + each.value);
  }
  reading.warnings = sources.findings.warnings;
  return reading;
}

TEST(ParameterFile, UntidyFilesMeanTheSameAsCleanOnes) {
  const std::u16string_view wide = u"\uFEFFa = 1\r\nb = x y\r\n";
  for (const std::string_view bytes : std::initializer_list<std::string_view>{
           "a = 1\nb = x y\n",
           "a=1\rb=x y",
           "\uFEFFa = 1\r\nb = x y\r\n\r\n",
           "\ta\t=\t1\t\n  b = x y  \n",
           "a = '1' # one\nb = \"x y\"#two\n",
           "a = 1# it's one\nb = x y #two = 2\n# c = 3",
           "a\u00A0=\u00A01\nb = \u201Cx y\u201D\n",
           "-mca a 1\n--mca b 'x y' # as in a tune file\n",
           {reinterpret_cast<const char*>(wide.data()), 2 * wide.size()}}) {
    const Reading reading = read_bytes(bytes);
    EXPECT_EQ(reading.lines, (Names{"1 a=1", "2 b=x y"})) << bytes;
    EXPECT_EQ(reading.warnings, Names()) << bytes;
  }
}

TEST(ParameterFile, ValuesKeepWhatBelongsToThem) {
  EXPECT_EQ(read_bytes("a = \" # \"\nb = /x#1/it's\nc = k=v\nd =\ne = ''\n").lines,
            (Names{"1 a= # ", "2 b=/x#1/it's", "3 c=k=v", "4 d=", "5 e="}));
}

TEST(ParameterFile, ABadLineIsNamedAndSetsNothing) {
  for (const std::string line : {"a 1", "= 1", "a b = 1", "[section]", "a = \"1", "-mca a",
                                 "-mca a 1 -np 2", "-x A=1", "a # = 1"}) {
    const Reading reading = read_bytes("first = 1\n" + line + "\nlast = 3\n");
    EXPECT_EQ(reading.lines, (Names{"1 first=1", "3 last=3"})) << line;
    ASSERT_EQ(reading.warnings.size(), 1U) << line;
    EXPECT_NE(reading.warnings[0].find(":2: ignoring '" + line + "'"), std::string::npos);
  }
}

TEST(ParameterFile, TheWrongFileIsRefusedBriefly) {
  std::string prose;
  for (int line = 0; line < 500; ++line) {
    prose += "some words\n";
  }
  EXPECT_EQ(read_bytes(prose).warnings.size(), 11U);
  EXPECT_NE(read_bytes(std::string((32 << 20) + 1, '#')).failure.find("32 MiB"), std::string::npos);
  EXPECT_NE(read_bytes({"a=1\0", 4}).failure.find("zero bytes"), std::string::npos);
  Sources sources;
  EXPECT_EQ(read_parameter_file("/", Source::file, sources), "Is a directory");
}

TEST(TuneFile, ALineMayHoldSeveralOptions) {
  const Reading reading =
      read_bytes("-mca a -1 -x A=\"x y\" --mca b '' -x WEFT_MCA_c=3\n", Source::tune_file);
  EXPECT_EQ(reading.lines, (Names{"1 a=-1", "1 b=", "1 c=3", "A=x y"}));
}

}  // namespace
}  // namespace weft
