// Bounds, contents and refusals: what the standard says of a type before any data moves.
#include <array>
#include <climits>

#include "types.hpp"

namespace weft::test {
namespace {

TEST(Bounds, OfAResizedTypeCarryOverWithoutPadding) {
  const Type six = make(MPI_Type_create_resized, MPI_INT, 0, 6);
  EXPECT_EQ(measures(make(MPI_Type_contiguous, 1, six)), (Counts{4, 0, 6, 0, 4}));
  EXPECT_EQ(measures(structure({1, 1}, {8, 100}, {six, MPI_DOUBLE})), (Counts{12, 8, 6, 8, 100}));
  const Type backwards = make(MPI_Type_create_resized, MPI_INT, 6, -9);
  EXPECT_EQ(measures(make(MPI_Type_contiguous, 3, backwards)), (Counts{12, -12, 9, -18, 22}));
}

TEST(Bounds, IgnoreEmptyBlocks) {
  const std::array lengths{0, 2};
  const std::array starts{100, 1};
  EXPECT_EQ(measures(make(MPI_Type_indexed, 2, lengths.data(), starts.data(), MPI_INT)),
            (Counts{8, 4, 8, 4, 8}));
  EXPECT_EQ(measures(make(MPI_Type_indexed, 0, nullptr, nullptr, MPI_INT)), Counts(5));
  EXPECT_EQ(measures(make(MPI_Type_create_struct, 0, nullptr, nullptr, nullptr)), Counts(5));
  EXPECT_EQ(measures(make(MPI_Type_vector, 3, 0, 7, MPI_INT)), Counts(5));
}

TEST(Bounds, OfAStructAndOfPairsAreThoseOfC) {
  EXPECT_EQ(measures(structure({1, 1}, {0, 8}, {MPI_DOUBLE, MPI_CHAR})), (Counts{9, 0, 16, 0, 9}));
  EXPECT_EQ(measures(MPI_SHORT_INT), (Counts{6, 0, 8, 0, 8}));
  EXPECT_EQ(measures(MPI_LONG_DOUBLE_INT), (Counts{20, 0, 32, 0, 20}));
}

TEST(Bounds, BeyondAnIntNeedTheLargeQuery) {
  const Type type = make(MPI_Type_vector, 3, INT_MAX, INT_MAX, MPI_BYTE).committed();
  EXPECT_EQ(measures(type)[0], 6442450941);
  int size = 0;
  OK(MPI_Type_size(type, &size));
  EXPECT_EQ(size, MPI_UNDEFINED);
}

struct Contents {
  int combiner = 0;
  std::vector<int> integers;
  std::vector<MPI_Aint> addresses;
  Counts large_counts;
  std::vector<MPI_Datatype> types;

  bool operator==(const Contents&) const = default;
};

Contents contents_of(MPI_Datatype type) {
  Contents contents;
  Counts room(4);
  OK(MPI_Type_get_envelope_c(type, &room[0], &room[1], &room[2], &room[3], &contents.combiner));
  contents.integers.resize(room[0]);
  contents.addresses.resize(room[1]);
  contents.large_counts.resize(room[2]);
  contents.types.resize(room[3]);
  OK(MPI_Type_get_contents_c(type, room[0], room[1], room[2], room[3], contents.integers.data(),
                             contents.addresses.data(), contents.large_counts.data(),
                             contents.types.data()));
  return contents;
}

TEST(Contents, AreTheConstructorsArgumentsInEitherForm) {
  EXPECT_EQ(contents_of(make(MPI_Type_create_hvector, 2, 3, -40, MPI_INT)),
            (Contents{MPI_COMBINER_HVECTOR, {2, 3}, {-40}, {}, {MPI_INT}}));
  EXPECT_EQ(contents_of(make(MPI_Type_create_hvector_c, 2, 3, -40, MPI_INT)),
            (Contents{MPI_COMBINER_HVECTOR, {}, {}, {2, 3, -40}, {MPI_INT}}));
  EXPECT_EQ(contents_of(structure({1, 2}, {0, 8}, {MPI_CHAR, MPI_2INT})),
            (Contents{MPI_COMBINER_STRUCT, {}, {}, {2, 1, 2, 0, 8}, {MPI_CHAR, MPI_2INT}}));
  const Counts shape{9, 4, 2};
  EXPECT_EQ(contents_of(make(MPI_Type_create_subarray_c, 1, &shape[0], &shape[1], &shape[2],
                             MPI_ORDER_C, MPI_INT)),
            (Contents{MPI_COMBINER_SUBARRAY, {1, MPI_ORDER_C}, {}, shape, {MPI_INT}}));
  const std::vector<int> dealt{3, 1, 1, 10, MPI_DISTRIBUTE_CYCLIC, 2, 3, MPI_ORDER_C};
  EXPECT_EQ(contents_of(make(MPI_Type_create_darray, 3, 1, 1, &dealt[3], &dealt[4], &dealt[5],
                             &dealt[6], MPI_ORDER_C, MPI_INT)),
            (Contents{MPI_COMBINER_DARRAY, dealt, {}, {}, {MPI_INT}}));
}

TEST(Contents, BringBackAFreedPart) {
  const Type outer = make(MPI_Type_dup, make(MPI_Type_contiguous, 5, MPI_SHORT));
  const Type part = Type::owning(contents_of(outer).types.at(0));
  EXPECT_EQ(contents_of(part), (Contents{MPI_COMBINER_CONTIGUOUS, {5}, {}, {}, {MPI_SHORT}}));
}

TEST(Contents, OfFortranKindsNameOneTypeForEachRequest) {
  std::array<MPI_Datatype, 4> types{};
  OK(MPI_Type_create_f90_real(10, MPI_UNDEFINED, &types[0]));
  OK(MPI_Type_create_f90_real(10, MPI_UNDEFINED, &types[1]));
  OK(MPI_Type_create_f90_complex(6, 37, &types[2]));
  OK(MPI_Type_create_f90_integer(10, &types[3]));
  EXPECT_EQ(types[0], types[1]);
  EXPECT_EQ(contents_of(types[0]), (Contents{MPI_COMBINER_F90_REAL, {10, MPI_UNDEFINED}}));
  for (const MPI_Datatype type : types) {
    EXPECT_EQ(measures(type)[0], 8);
  }
  EXPECT_CLASS(MPI_Type_free(&types[0]), MPI_ERR_TYPE);
  EXPECT_CLASS(MPI_Type_create_f90_real(40, 1, &types[0]), MPI_ERR_ARG);
}

TEST(Contents, FindPredefinedTypesBySizeAndByMembers) {
  MPI_Datatype found = MPI_DATATYPE_NULL;
  OK(MPI_Type_match_size(MPI_TYPECLASS_COMPLEX, 16, &found));
  EXPECT_EQ(found, MPI_COMPLEX16);
  EXPECT_CLASS(MPI_Type_match_size(MPI_TYPECLASS_REAL, 3, &found), MPI_ERR_ARG);
  OK(MPI_Type_get_value_index(MPI_LONG, MPI_INT, &found));
  EXPECT_EQ(found, MPI_LONG_INT);
  OK(MPI_Type_get_value_index(MPI_BYTE, MPI_FLOAT, &found));
  EXPECT_EQ(found, MPI_DATATYPE_NULL);
}

TEST(Contents, IncludeANameThatADuplicateLacks) {
  const auto name_of = [](MPI_Datatype type) {
    std::array<char, MPI_MAX_OBJECT_NAME> name{};
    int length = 0;
    OK(MPI_Type_get_name(type, name.data(), &length));
    return std::string(name.data(), length);
  };
  EXPECT_EQ(name_of(MPI_DOUBLE_INT), "MPI_DOUBLE_INT");
  const Type type = make(MPI_Type_dup, MPI_INT);
  EXPECT_EQ(name_of(type), "");
  OK(MPI_Type_set_name(type, " halo  "));
  EXPECT_EQ(name_of(type), " halo");
  OK(MPI_Type_set_name(type, std::string(500, 'x').c_str()));
  EXPECT_EQ(name_of(type), std::string(MPI_MAX_OBJECT_NAME - 1, 'x'));
}

TEST(Refusals, OfConstructorsLeaveTheNewHandleAlone) {
  MPI_Datatype made = MPI_DATATYPE_NULL;
  const std::array numbers{4, 3, 2, -1};
  EXPECT_CLASS(MPI_Type_contiguous(-1, MPI_INT, &made), MPI_ERR_COUNT);
  EXPECT_CLASS(MPI_Type_contiguous(1, MPI_DATATYPE_NULL, &made), MPI_ERR_TYPE);
  EXPECT_CLASS(MPI_Type_indexed(4, numbers.data(), numbers.data(), MPI_INT, &made), MPI_ERR_ARG);
  EXPECT_CLASS(MPI_Type_create_subarray(1, &numbers[0], &numbers[1], &numbers[2], MPI_ORDER_C,
                                        MPI_INT, &made),
               MPI_ERR_ARG);
  const int block = MPI_DISTRIBUTE_BLOCK;
  EXPECT_CLASS(MPI_Type_create_darray(3, 0, 1, &numbers[0], &block, &numbers[2], &numbers[2],
                                      MPI_ORDER_C, MPI_INT, &made),
               MPI_ERR_ARG);
  EXPECT_CLASS(MPI_Type_contiguous_c(INT64_MAX / 2, MPI_INT, &made), MPI_ERR_VALUE_TOO_LARGE);
  EXPECT_CLASS(MPI_Type_create_hvector(3, 1, INT64_MIN / 2, MPI_INT, &made),
               MPI_ERR_VALUE_TOO_LARGE);
  EXPECT_CLASS(MPI_Type_create_resized(MPI_INT, INT64_MAX, 1, &made), MPI_ERR_VALUE_TOO_LARGE);
  EXPECT_EQ(made, MPI_DATATYPE_NULL);
}

TEST(Refusals, OfTypesThatAreFreedUncommittedOrPredefined) {
  MPI_Datatype type = MPI_INT;
  EXPECT_CLASS(MPI_Type_free(&type), MPI_ERR_TYPE);
  OK(MPI_Type_contiguous_c(2, MPI_INT, &type));
  std::array<int, 4> room{};
  int position = 0;
  EXPECT_CLASS(MPI_Pack(&room[0], 1, type, &room[2], 8, &position, MPI_COMM_SELF), MPI_ERR_TYPE);
  EXPECT_CLASS(MPI_Type_get_envelope(type, &room[0], &room[1], &room[2], &room[3]), MPI_ERR_TYPE);
  MPI_Datatype stale = type;
  OK(MPI_Type_free(&type));
  EXPECT_CLASS(MPI_Type_commit(&stale), MPI_ERR_TYPE);
}

}  // namespace
}  // namespace weft::test
