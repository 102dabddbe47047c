// What users may write as a value, and the record that carries values to ranks.
#include <gtest/gtest.h>

#include <random>
#include <weft/error.hpp>

#include "mca/parameters/parameter.hpp"
#include "support/suggestion.hpp"

namespace weft {
namespace {

Parameter declared(weft_parameter_type type, const char* choices = nullptr) {
  return {"btl", "x", "btl_x_", {"value", type, 1, "1", "", INT64_MIN, INT64_MAX, choices}};
}

TEST(Values, IntegersTakeBasesAndUnits) {
  const Parameter integer = declared(WEFT_PARAMETER_INTEGER);
  const std::vector<std::pair<const char*, std::int64_t>> cases{
      {"010", 10},           {"+7", 7},
      {" -2k ", -2048},      {"0X1B", 27},
      {"0x10k", 16384},      {"64KB", 65536},
      {"64 KiB", 65536},     {"3M", 3'145'728},
      {"8g", 8'589'934'592}, {"-9223372036854775808", INT64_MIN}};
  for (const auto& [text, number] : cases) {
    EXPECT_EQ(integer.parse(text).number, number) << text;
  }
}

TEST(Values, AnythingElseIsNoInteger) {
  const Parameter integer = declared(WEFT_PARAMETER_INTEGER);
  for (const char* text : {"", "k", "0x", "1.5", "1,000", "1e3", "4kk", "4t", "--1", "1 2", "true",
                           "9223372036854775808", "8589934592g", "99999999999999999999999"}) {
    EXPECT_THROW(integer.parse(text), Error) << text;
  }
}

TEST(Values, BooleansHaveEverySpellingAlsoAmongChoices) {
  const Parameter boolean = declared(WEFT_PARAMETER_BOOLEAN);
  const Parameter choice = declared(WEFT_PARAMETER_CHOICE, "auto,true,false");
  for (const char* text : {"1", "TRUE", "t", "Yes", "y", "on", "enabled"}) {
    EXPECT_EQ(boolean.parse(text).number, 1) << text;
    EXPECT_EQ(choice.parse(text).number, 1) << text;
  }
  for (const char* text : {"0", "False", "F", "no", "n", "OFF", "disabled"}) {
    EXPECT_EQ(boolean.parse(text).number, 0) << text;
    EXPECT_EQ(choice.parse(text).number, 2) << text;
  }
  EXPECT_EQ(choice.parse("Auto").text, "auto");
  EXPECT_THROW(boolean.parse("2"), Error);
  EXPECT_THROW(choice.parse("2"), Error);
}

TEST(Names, OneIsSuggestedOnlyIfItIsClose) {
  const Names names{"btl", "btl_shm_eager_limit", "btl_ucx_eager_limit", "coll", "io", "mpi_check"};
  const auto guess = [&](std::string_view word) {
    const std::string* name = close_name(word, names);
    return name == nullptr ? "" : *name;
  };
  for (const char* word : {"btl_ucx_eagr_limit", "btl_ucx_eagre_limt", "btl-ucx-eager-limit",
                           "btl_ucx_eager", "btl_ucx_max_eager_limit"}) {
    EXPECT_EQ(guess(word), "btl_ucx_eager_limit") << word;
  }
  EXPECT_EQ(guess("COLL"), "coll");
  EXPECT_EQ(guess("blt"), "btl");
  for (const char* word :
       {"", "x", "foo", "iof", "oob", "cuda", "mpi_param_check", "btl_eager_limit",
        "btl_ofi_eager_limit", "pml_ucx_eager_limit", "btl_shm_rndv_limit"}) {
    EXPECT_EQ(guess(word), "") << word;
  }
}

TEST(Record, CarriesAnyBytesInSafeCharacters) {
  std::mt19937 random(1);
  const auto random_text = [&] {
    std::string text(random() % 12, ' ');
    for (char& letter : text) {
      letter = static_cast<char>(1 + random() % 255);
    }
    return text;
  };
  std::vector<Assignment> sent(300);
  for (Assignment& each : sent) {
    each = {random_text(), random_text(), Source::tune_file, random_text(),
            static_cast<int>(random() % 1000)};
  }
  const std::string record = encode_record(sent);
  for (const char letter : record) {
    ASSERT_TRUE(std::isalnum(letter) != 0 || std::strchr("%,-./:_", letter) != nullptr) << letter;
  }
  const std::vector<Assignment> received = decode_record(record);
  ASSERT_EQ(received.size(), sent.size());
  for (std::size_t at = 0; at < sent.size(); ++at) {
    EXPECT_EQ(received[at].name, sent[at].name);
    EXPECT_EQ(received[at].value, sent[at].value);
    EXPECT_EQ(received[at].origin(), sent[at].origin());
  }
}

TEST(Record, DamageIsRefused) {
  for (const char* record :
       {",3:0::name", ",9:0::a:b,", ",x:0::a:b,", ",3:0::a:%,", ",3:0::a:%z1,"}) {
    EXPECT_THROW(decode_record(record), Error) << record;
  }
}

}  // namespace
}  // namespace weft
