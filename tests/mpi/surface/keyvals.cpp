// Keyvals and their callbacks.
#include <array>
#include <vector>

#include "support/world.hpp"

namespace weft::test {
namespace {

/// What a keyval's callbacks do, and have seen. Values are pointers into `cells`.
struct Callbacks {
  std::vector<void*> deleted;
  int result = MPI_SUCCESS;
};
std::array<char, 4> cells;
using Values = std::vector<void*>;

template <class Handle>
int note_deletion(Handle /*owner*/, int /*keyval*/, void* value, void* state) {
  auto& callbacks = *static_cast<Callbacks*>(state);
  callbacks.deleted.push_back(value);
  return callbacks.result;
}

int copy_next_cell(MPI_Comm /*owner*/, int /*keyval*/, void* state, void* value, void* copy,
                   int* wanted) {
  *static_cast<void**>(copy) = static_cast<char*>(value) + 1;
  *wanted = 1;
  return static_cast<Callbacks*>(state)->result;
}

void* attribute_of(MPI_Comm communicator, int keyval) {
  void* value = nullptr;
  int found = 0;
  OK(MPI_Comm_get_attr(communicator, keyval, &value, &found));
  return found != 0 ? value : nullptr;
}

class Keyvals : public testing::Test {
 protected:
  void SetUp() override { OK(MPI_Comm_dup(MPI_COMM_SELF, &owner)); }

  /// A new keyval, set on `owner` to the given cell.
  int attach(int cell, MPI_Comm_copy_attr_function* copy,
             MPI_Comm_delete_attr_function* remove = note_deletion<MPI_Comm>) {
    int keyval = MPI_KEYVAL_INVALID;
    OK(MPI_Comm_create_keyval(copy, remove, &keyval, &callbacks));
    OK(MPI_Comm_set_attr(owner, keyval, &cells.at(cell)));
    return keyval;
  }

  Callbacks callbacks;
  MPI_Comm owner = MPI_COMM_NULL;
};

TEST_F(Keyvals, ThousandsKeepTheirValuesAndAreDeletedNewestFirst) {
  std::vector<int> keyvals(3000);
  for (std::size_t index = 0; index < keyvals.size(); ++index) {
    keyvals[index] = attach(index % 4, MPI_COMM_DUP_FN);
  }
  for (std::size_t index = 0; index < keyvals.size(); index += 3) {
    OK(MPI_Comm_delete_attr(owner, keyvals[index]));
  }
  MPI_Comm copy = MPI_COMM_NULL;
  OK(MPI_Comm_dup(owner, &copy));
  OK(MPI_Comm_free(&owner));
  Values newest_first;
  for (int index = static_cast<int>(keyvals.size()) - 1; index >= 0; --index) {
    void* const value = index % 3 != 0 ? &cells.at(index % 4) : nullptr;
    ASSERT_EQ(attribute_of(copy, keyvals[index]), value);
    newest_first.insert(newest_first.end(), value != nullptr ? 1 : 0, value);
    OK(MPI_Comm_free_keyval(&keyvals[index]));
  }
  callbacks.deleted.clear();
  OK(MPI_Comm_free(&copy));
  EXPECT_EQ(callbacks.deleted, newest_first);
}

TEST_F(Keyvals, ADuplicateGetsWhatTheCopyCallbacksGive) {
  const int dropped = attach(0, MPI_COMM_NULL_COPY_FN);
  const int same = attach(1, MPI_COMM_DUP_FN);
  const int next = attach(2, copy_next_cell);
  MPI_Comm copy = MPI_COMM_NULL;
  OK(MPI_Comm_dup(owner, &copy));
  EXPECT_EQ(attribute_of(copy, dropped), nullptr);
  EXPECT_EQ(attribute_of(copy, same), &cells[1]);
  EXPECT_EQ(attribute_of(copy, next), &cells[3]);
  OK(MPI_Comm_free(&copy));
  OK(MPI_Comm_free(&owner));
  EXPECT_EQ(callbacks.deleted, (Values{&cells[3], &cells[1], &cells[2], &cells[1], cells.data()}));
}

TEST_F(Keyvals, SettingAgainDeletesTheOldValueAndCountsAsNewest) {
  const int first = attach(1, MPI_COMM_NULL_COPY_FN);
  attach(2, MPI_COMM_NULL_COPY_FN);
  OK(MPI_Comm_set_attr(owner, first, &cells[3]));
  OK(MPI_Comm_free(&owner));
  EXPECT_EQ(callbacks.deleted, (Values{&cells[1], &cells[3], &cells[2]}));
}

TEST_F(Keyvals, AFreedKeyvalLivesUntilItsLastAttributeGoes) {
  int keyval = attach(1, MPI_COMM_NULL_COPY_FN);
  const int kept = keyval;
  OK(MPI_Comm_free_keyval(&keyval));
  EXPECT_EQ(keyval, MPI_KEYVAL_INVALID);
  EXPECT_EQ(attribute_of(owner, kept), &cells[1]);
  OK(MPI_Comm_delete_attr(owner, kept));
  EXPECT_CLASS(MPI_Comm_set_attr(owner, kept, nullptr), MPI_ERR_KEYVAL);
  OK(MPI_Comm_free(&owner));
  EXPECT_EQ(callbacks.deleted, Values{&cells[1]});
}

TEST_F(Keyvals, AFailedCallbackFailsTheCallAndLosesNothing) {
  const int keyval = attach(1, copy_next_cell);
  MPI_Comm copy = MPI_COMM_NULL;
  callbacks.result = MPI_ERR_IO;
  EXPECT_CLASS(MPI_Comm_dup(owner, &copy), MPI_ERR_IO);
  EXPECT_CLASS(MPI_Comm_set_attr(owner, keyval, &cells[2]), MPI_ERR_IO);
  callbacks.result = -5;
  EXPECT_CLASS(MPI_Comm_free(&owner), MPI_ERR_OTHER);
  EXPECT_EQ(attribute_of(owner, keyval), &cells[1]);
  callbacks = {};
  OK(MPI_Comm_free(&owner));
  EXPECT_EQ(callbacks.deleted, Values{&cells[1]});
}

int delete_and_free_itself(MPI_Comm owner, int keyval, void* value, void* state) {
  OK(MPI_Comm_delete_attr(owner, keyval));
  OK(MPI_Comm_free_keyval(&keyval));
  return note_deletion(owner, keyval, value, state);
}

TEST_F(Keyvals, ADeleteCallbackMayRemoveItsOwnAttributeAndKeyval) {
  attach(1, MPI_COMM_NULL_COPY_FN);
  attach(2, MPI_COMM_NULL_COPY_FN, delete_and_free_itself);
  OK(MPI_Comm_free(&owner));
  EXPECT_EQ(callbacks.deleted, (Values{&cells[2], &cells[1]}));
}

TEST_F(Keyvals, TheOldCallsShareTheCommunicatorsKeyvals) {
  int keyval = MPI_KEYVAL_INVALID;
  OK(MPI_Keyval_create(MPI_DUP_FN, note_deletion<MPI_Comm>, &keyval, &callbacks));
  OK(MPI_Attr_put(owner, keyval, &cells[1]));
  EXPECT_EQ(attribute_of(owner, keyval), &cells[1]);
  OK(MPI_Attr_delete(owner, keyval));
  OK(MPI_Keyval_free(&keyval));
  OK(MPI_Comm_free(&owner));
  EXPECT_EQ(callbacks.deleted, Values{&cells[1]});
}

TEST_F(Keyvals, EachServesOneKindOfObject) {
  int for_types = MPI_KEYVAL_INVALID;
  int for_windows = MPI_KEYVAL_INVALID;
  int predefined = MPI_TAG_UB;
  OK(MPI_Type_create_keyval(MPI_TYPE_DUP_FN, note_deletion<MPI_Datatype>, &for_types, &callbacks));
  OK(MPI_Win_create_keyval(MPI_WIN_DUP_FN, note_deletion<MPI_Win>, &for_windows, &callbacks));
  for (const int keyval : {for_types, for_windows, MPI_TAG_UB, MPI_WIN_BASE, -1}) {
    EXPECT_CLASS(MPI_Comm_set_attr(owner, keyval, nullptr), MPI_ERR_KEYVAL);
  }
  EXPECT_CLASS(MPI_Comm_free_keyval(&predefined), MPI_ERR_KEYVAL);
  EXPECT_CLASS(MPI_Win_free_keyval(&for_types), MPI_ERR_KEYVAL);

  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Win window = MPI_WIN_NULL;
  OK(MPI_Type_dup(MPI_INT, &type));
  OK(MPI_Win_create(nullptr, 0, 1, MPI_INFO_NULL, owner, &window));
  OK(MPI_Type_set_attr(type, for_types, &cells[1]));
  OK(MPI_Win_set_attr(window, for_windows, &cells[2]));
  OK(MPI_Type_free_keyval(&for_types));
  OK(MPI_Win_free_keyval(&for_windows));
  OK(MPI_Type_free(&type));
  OK(MPI_Win_free(&window));
  OK(MPI_Comm_free(&owner));
  EXPECT_EQ(callbacks.deleted, (Values{&cells[1], &cells[2]}));
}

}  // namespace
}  // namespace weft::test
