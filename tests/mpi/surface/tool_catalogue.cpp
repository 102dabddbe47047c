// What the tool interface says of its variables, enumerations and categories.
#include <algorithm>
#include <array>
#include <numeric>
#include <string>
#include <vector>

#include "support/world.hpp"

namespace weft::test {
namespace {

class ToolCatalogue : public testing::Test {
 protected:
  void SetUp() override {
    int provided = -1;
    OK(MPI_T_init_thread(MPI_THREAD_SINGLE, &provided));
    EXPECT_EQ(provided, MPI_THREAD_SINGLE);
  }
  void TearDown() override { OK(MPI_T_finalize()); }
};

/// Asks for the length of a string, and then for the string.
template <class Query>
std::string text_from(Query query) {
  int length = 0;
  OK(query(nullptr, &length));
  std::string text(length, '?');
  OK(query(text.data(), &length));
  EXPECT_EQ(length, text.size());
  EXPECT_EQ(text.find('\0'), text.size() - 1);
  text.pop_back();
  return text;
}

int number_from(int (*query)(int*)) {
  int number = -1;
  OK(query(&number));
  return number;
}

struct ControlFacts {
  int verbosity = -1;
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_T_enum values = MPI_T_ENUM_NULL;
  int binding = -1;
  int scope = -1;
  std::string help;
};

ControlFacts control_facts(const char* name) {
  int index = -1;
  OK(MPI_T_cvar_get_index(name, &index));
  ControlFacts facts;
  facts.help = text_from([&](char* help, int* length) {
    return MPI_T_cvar_get_info(index, nullptr, nullptr, &facts.verbosity, &facts.type,
                               &facts.values, help, length, &facts.binding, &facts.scope);
  });
  return facts;
}

/// The names of the values from 0 up.
std::vector<std::string> names_in(MPI_T_enum values) {
  int count = -1;
  OK(MPI_T_enum_get_info(values, &count, nullptr, nullptr));
  std::vector<std::string> names(count);
  for (int index = 0; index < count; ++index) {
    int value = -1;
    const std::string name = text_from([&](char* room, int* length) {
      return MPI_T_enum_get_item(values, index, &value, room, length);
    });
    names.at(value) = name;
  }
  EXPECT_EQ(MPI_T_enum_get_item(values, count, &count, nullptr, nullptr), MPI_T_ERR_INVALID_INDEX);
  return names;
}

TEST_F(ToolCatalogue, AControlVariableHasItsParametersTypeLevelAndHelp) {
  const ControlFacts number = control_facts("coll_shm_warm_up");
  EXPECT_EQ(std::tuple(number.type, number.values, number.verbosity, number.binding, number.scope),
            std::tuple(MPI_COUNT, MPI_T_ENUM_NULL, MPI_T_VERBOSITY_TUNER_DETAIL,
                       MPI_T_BIND_NO_OBJECT, MPI_T_SCOPE_ALL_EQ));
  EXPECT_TRUE(number.help.starts_with("The blocking calls that a communicator makes"))
      << number.help;
  EXPECT_EQ(control_facts("btl").type, MPI_CHAR);
  const ControlFacts flag = control_facts("btl_shm_single_copy");
  EXPECT_EQ(flag.type, MPI_INT);
  EXPECT_EQ(names_in(flag.values), (std::vector<std::string>{"false", "true"}));
  const MPI_T_enum handlers = control_facts("mpi_initial_errhandler").values;
  EXPECT_EQ(
      names_in(handlers),
      (std::vector<std::string>{"mpi_errors_are_fatal", "mpi_errors_abort", "mpi_errors_return"}));
  int count = 0;
  EXPECT_EQ(text_from([&](char* name, int* length) {
              return MPI_T_enum_get_info(handlers, &count, name, length);
            }),
            "mpi_initial_errhandler");
}

TEST_F(ToolCatalogue, EveryControlVariableIsFoundByItsName) {
  const int count = number_from(MPI_T_cvar_get_num);
  ASSERT_GT(count, 0);
  for (int index = 0; index < count; ++index) {
    const std::string name = text_from([&](char* room, int* length) {
      return MPI_T_cvar_get_info(index, room, length, nullptr, nullptr, nullptr, nullptr, nullptr,
                                 nullptr, nullptr);
    });
    int found = -1;
    OK(MPI_T_cvar_get_index(name.c_str(), &found));
    EXPECT_EQ(found, index) << name;
  }
}

TEST_F(ToolCatalogue, EveryPerformanceVariableDoesWhatItsFlagsSay) {
  MPI_T_pvar_session session = MPI_T_PVAR_SESSION_NULL;
  OK(MPI_T_pvar_session_create(&session));
  const int count = number_from(MPI_T_pvar_get_num);
  ASSERT_GT(count, 0);
  for (int index = 0; index < count; ++index) {
    int kind = -1;
    int read_only = -1;
    int continuous = -1;
    int atomic = -1;
    MPI_Datatype type = MPI_DATATYPE_NULL;
    const std::string name = text_from([&](char* room, int* length) {
      return MPI_T_pvar_get_info(index, room, length, nullptr, &kind, &type, nullptr, nullptr,
                                 nullptr, nullptr, &read_only, &continuous, &atomic);
    });
    SCOPED_TRACE(name);
    int found = -1;
    int values = 0;
    MPI_T_pvar_handle handle = MPI_T_PVAR_HANDLE_NULL;
    OK(MPI_T_pvar_get_index(name.c_str(), kind, &found));
    OK(MPI_T_pvar_handle_alloc(session, index, nullptr, &handle, &values));
    EXPECT_EQ(std::tuple(found, values, type), std::tuple(index, 1, MPI_UNSIGNED_LONG_LONG));
    unsigned long long value = 0;
    const int on_change = read_only != 0 ? MPI_T_ERR_PVAR_NO_WRITE : MPI_SUCCESS;
    EXPECT_EQ(MPI_T_pvar_write(session, handle, &value), on_change);
    EXPECT_EQ(MPI_T_pvar_reset(session, handle), on_change);
    EXPECT_EQ(MPI_T_pvar_readreset(session, handle, &value) == MPI_SUCCESS, atomic != 0);
    EXPECT_EQ(MPI_T_pvar_start(session, handle),
              continuous != 0 ? MPI_T_ERR_PVAR_NO_STARTSTOP : MPI_SUCCESS);
    const MPI_T_pvar_handle stale = handle;
    OK(MPI_T_pvar_handle_free(session, &handle));
    EXPECT_EQ(handle, MPI_T_PVAR_HANDLE_NULL);
    EXPECT_EQ(MPI_T_pvar_read(session, stale, &value), MPI_T_ERR_INVALID_HANDLE);
  }
  OK(MPI_T_pvar_session_free(&session));
}

/// Adds a category's members to `all`. The slot after them must stay as it is.
void gather_members(int (*query)(int, int, int*), int category, int count, std::vector<int>& all) {
  std::vector<int> members(count + 1, -7);
  OK(query(category, count + 1, members.data()));
  EXPECT_EQ(members.back(), -7);
  all.insert(all.end(), members.begin(), members.end() - 1);
}

void expect_each_once(std::vector<int> indices, int count) {
  std::vector<int> expected(count);
  std::iota(expected.begin(), expected.end(), 0);
  std::sort(indices.begin(), indices.end());
  EXPECT_EQ(indices, expected);
}

TEST_F(ToolCatalogue, TheCategoriesHoldEveryVariableAndEventOnce) {
  const int stamp = number_from(MPI_T_category_changed);
  const int count = number_from(MPI_T_category_get_num);
  std::array<std::vector<int>, 4> members;
  for (int index = 0; index < count; ++index) {
    std::array<int, 4> counts{};
    const std::string name = text_from([&](char* room, int* length) {
      return MPI_T_category_get_info(index, room, length, nullptr, nullptr, &counts[0], &counts[1],
                                     &counts[2]);
    });
    int found = -1;
    OK(MPI_T_category_get_index(name.c_str(), &found));
    EXPECT_EQ(found, index);
    OK(MPI_T_category_get_num_events(index, &counts[3]));
    gather_members(MPI_T_category_get_cvars, index, counts[0], members[0]);
    gather_members(MPI_T_category_get_pvars, index, counts[1], members[1]);
    gather_members(MPI_T_category_get_categories, index, counts[2], members[2]);
    gather_members(MPI_T_category_get_events, index, counts[3], members[3]);
  }
  expect_each_once(members[0], number_from(MPI_T_cvar_get_num));
  expect_each_once(members[1], number_from(MPI_T_pvar_get_num));
  expect_each_once(members[2], 0);
  expect_each_once(members[3], number_from(MPI_T_event_get_num));
  EXPECT_EQ(number_from(MPI_T_category_changed), stamp);
  int events = 0;
  EXPECT_EQ(MPI_T_category_get_num_events(count, &events), MPI_T_ERR_INVALID_INDEX);
}

}  // namespace
}  // namespace weft::test
