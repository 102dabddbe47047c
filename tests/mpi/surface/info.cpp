// Info objects.
#include <array>
#include <optional>
#include <vector>

#include "support/world.hpp"

namespace weft::test {
namespace {

std::optional<std::string> info_value(MPI_Info info, const char* key) {
  std::array<char, MPI_MAX_INFO_VAL + 1> value{};
  int size = value.size();
  int found = 0;
  OK(MPI_Info_get_string(info, key, &size, value.data(), &found));
  return found != 0 ? std::optional<std::string>(value.data()) : std::nullopt;
}

using Keys = std::vector<std::string>;

Keys info_keys(MPI_Info info) {
  int count = 0;
  OK(MPI_Info_get_nkeys(info, &count));
  Keys keys;
  for (int index = 0; index < count; ++index) {
    std::array<char, MPI_MAX_INFO_KEY> key{};
    OK(MPI_Info_get_nthkey(info, index, key.data()));
    keys.emplace_back(key.data());
  }
  return keys;
}

class InfoObject : public testing::Test {
 protected:
  void SetUp() override { OK(MPI_Info_create(&info)); }
  void TearDown() override { OK(MPI_Info_free(&info)); }

  MPI_Info info = MPI_INFO_NULL;
};

TEST_F(InfoObject, ManyKeysKeepTheirOrderAsTheyComeAndGo) {
  Keys expected;
  for (int step = 0; step < 1000; ++step) {
    const std::string key = std::to_string(step * step % 101);
    const bool was_set = std::erase(expected, key) != 0;
    ASSERT_EQ(info_value(info, key.c_str()), was_set ? std::optional(key) : std::nullopt);
    if (was_set) {
      OK(MPI_Info_delete(info, key.c_str()));
    } else {
      OK(MPI_Info_set(info, expected.emplace_back(key).c_str(), key.c_str()));
    }
    ASSERT_EQ(info_keys(info), expected);
  }
}

TEST_F(InfoObject, KeysKeepTheirOrderAndADuplicateIsIndependent) {
  for (const char* key : {"pear", "Pear", "apple", "fig"}) {
    OK(MPI_Info_set(info, key, key));
  }
  OK(MPI_Info_set(info, "pear", " ripe "));
  MPI_Info copy = MPI_INFO_NULL;
  OK(MPI_Info_dup(info, &copy));
  OK(MPI_Info_delete(info, "apple"));
  EXPECT_CLASS(MPI_Info_delete(info, "apple"), MPI_ERR_INFO_NOKEY);
  EXPECT_EQ(info_keys(info), (Keys{"pear", "Pear", "fig"}));
  EXPECT_EQ(info_keys(copy), (Keys{"pear", "Pear", "apple", "fig"}));
  EXPECT_EQ(info_value(copy, "pear"), " ripe ");
  OK(MPI_Info_free(&copy));
  EXPECT_EQ(copy, MPI_INFO_NULL);
}

TEST_F(InfoObject, AShortBufferGetsAPrefixAndNoMore) {
  OK(MPI_Info_set(info, "key", "abcdef"));
  std::string value = "-------";
  int size = 0;
  int found = 0;
  OK(MPI_Info_get_string(info, "key", &size, nullptr, &found));
  EXPECT_EQ(size, 7);
  size = 3;
  OK(MPI_Info_get_string(info, "key", &size, value.data(), &found));
  EXPECT_EQ(value, std::string("ab\0----", 7));
  EXPECT_EQ(size, 7);
  OK(MPI_Info_get(info, "key", 3, value.data(), &found));
  EXPECT_EQ(value, std::string("abc\0---", 7));
  OK(MPI_Info_get_valuelen(info, "key", &size, &found));
  EXPECT_EQ(size, 6);
  OK(MPI_Info_get_string(info, "other", &size, value.data(), &found));
  EXPECT_EQ(found, 0);
  EXPECT_EQ(size, 6);
}

TEST_F(InfoObject, LimitsAreExactAndARefusalChangesNothing) {
  const std::string key(MPI_MAX_INFO_KEY - 1, 'k');
  const std::string value(MPI_MAX_INFO_VAL, 'v');
  OK(MPI_Info_set(info, key.c_str(), value.c_str()));
  EXPECT_CLASS(MPI_Info_set(info, (key + "k").c_str(), "v"), MPI_ERR_INFO_KEY);
  EXPECT_CLASS(MPI_Info_set(info, "", "v"), MPI_ERR_INFO_KEY);
  EXPECT_CLASS(MPI_Info_set(info, nullptr, "v"), MPI_ERR_INFO_KEY);
  EXPECT_CLASS(MPI_Info_set(info, key.c_str(), (value + "v").c_str()), MPI_ERR_INFO_VALUE);
  EXPECT_CLASS(MPI_Info_set(info, key.c_str(), nullptr), MPI_ERR_INFO_VALUE);
  EXPECT_EQ(info_keys(info), Keys{key});
  EXPECT_EQ(info_value(info, key.c_str()), value);
  std::array<char, MPI_MAX_INFO_KEY> name{};
  EXPECT_CLASS(MPI_Info_get_nthkey(info, 1, name.data()), MPI_ERR_ARG);
  EXPECT_CLASS(MPI_Info_get_nthkey(info, -1, name.data()), MPI_ERR_ARG);
}

TEST(InfoEnvironment, DescribesTheJobAndCannotBeFreed) {
  EXPECT_EQ(info_value(MPI_INFO_ENV, "command"), testing::internal::GetArgvs().at(0));
  EXPECT_EQ(info_value(MPI_INFO_ENV, "maxprocs"), std::to_string(ranks()));
  EXPECT_EQ(info_value(MPI_INFO_ENV, "thread_level"), "MPI_THREAD_SINGLE");
  EXPECT_EQ(info_value(MPI_INFO_ENV, "mpi_initial_errhandler"), "mpi_errors_are_fatal");
  MPI_Info environment = MPI_INFO_ENV;
  EXPECT_CLASS(MPI_Info_free(&environment), MPI_ERR_INFO);
}

TEST(InfoEnvironment, CreateEnvUsesTheArgumentsGiven) {
  std::array<std::string, 3> words{"solver", "-n", "4"};
  std::array<char*, 3> arguments{words[0].data(), words[1].data(), words[2].data()};
  MPI_Info info = MPI_INFO_NULL;
  OK(MPI_Info_create_env(3, arguments.data(), &info));
  EXPECT_EQ(info_value(info, "command"), "solver");
  EXPECT_EQ(info_value(info, "argv"), "-n 4");
  EXPECT_EQ(info_value(info, "wdir"), info_value(MPI_INFO_ENV, "wdir"));
  OK(MPI_Info_free(&info));
}

TEST(Abi, SizesAreThoseOfTheTypes) {
  MPI_Info info = MPI_INFO_NULL;
  OK(MPI_Abi_get_info(&info));
  EXPECT_EQ(info_value(info, "mpi_aint_size"), std::to_string(sizeof(void*)));
  OK(MPI_Info_free(&info));

  OK(MPI_Abi_get_fortran_info(&info));
  for (const auto& [key, type] : {std::pair("mpi_logical_size", MPI_LOGICAL),
                                  {"mpi_integer_size", MPI_INTEGER},
                                  {"mpi_real_size", MPI_REAL},
                                  {"mpi_double_precision_size", MPI_DOUBLE_PRECISION}}) {
    int size = 0;
    OK(MPI_Type_size(type, &size));
    EXPECT_EQ(info_value(info, key), std::to_string(size));
  }
  OK(MPI_Info_free(&info));
}

TEST_F(InfoObject, FortranSettingsAreConfirmedOnceAndNeverChanged) {
  OK(MPI_Info_set(info, "mpi_integer_size", "8"));
  EXPECT_CLASS(MPI_Abi_set_fortran_info(info), MPI_ERR_ABI);
  OK(MPI_Info_set(info, "mpi_integer_size", " +4 "));
  OK(MPI_Abi_set_fortran_info(info));
  EXPECT_CLASS(MPI_Abi_set_fortran_info(info), MPI_ERR_ABI);

  int yes = -1;
  int no = -1;
  int is_set = 0;
  EXPECT_CLASS(MPI_Abi_set_fortran_booleans(4, &yes, &no), MPI_ERR_ABI);
  EXPECT_CLASS(MPI_Abi_get_fortran_booleans(3, &yes, &no, &is_set), MPI_ERR_ARG);
  OK(MPI_Abi_get_fortran_booleans(4, &yes, &no, &is_set));
  EXPECT_EQ((std::array{yes, no, is_set}), (std::array{1, 0, 1}));
  OK(MPI_Abi_set_fortran_booleans(4, &yes, &no));
}

}  // namespace
}  // namespace weft::test
