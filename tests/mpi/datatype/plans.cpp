// What plans look like from outside: how small they are, and what becomes of a damaged one.
#include <cstring>

#include "model.hpp"

namespace weft::test {
namespace {

Bytes exported(const weft_datatype* type) {
  const weft_run run = spy().data->export_type(type);
  const auto* first = static_cast<const unsigned char*>(run.base);
  return {first, first + run.size};
}

Bytes plan_of(const Type& type) {
  return exported(commit_and_watch(type));
}

TEST(Plans, DoNotGrowWithCounts) {
  const auto cube = [](MPI_Count side) {
    const Counts sizes(3, 2 * side);
    const Counts part(3, side);
    return make(MPI_Type_create_subarray_c, 3, sizes.data(), part.data(), part.data(), MPI_ORDER_C,
                MPI_DOUBLE_INT);
  };
  EXPECT_EQ(plan_of(cube(3)).size(), plan_of(cube(100000)).size());
}

TEST(Plans, ShareATypeThatIsUsedTwiceAtEveryLevel) {
  Type type = make(MPI_Type_vector, 2, 1, 2, MPI_CHAR);
  for (int level = 0; level < 50; ++level) {
    type = structure({1, 1, 1}, {0, 5, 13}, {type, MPI_INT, type});
  }
  EXPECT_LT(plan_of(type).size(), 50 * 500U);
}

TEST(Plans, OfRegularListsAreLoops) {
  Counts lengths;
  Counts evenly;
  Counts grid;
  for (MPI_Count index = 0; index < 3000; ++index) {
    lengths.push_back(1 + index % 3);
    evenly.push_back(5 * index);
    grid.push_back(index / 100 * 1000 + index % 100 * 3);
  }
  EXPECT_EQ(plan_of(make(MPI_Type_create_indexed_block_c, 3000, 2, evenly.data(), MPI_INT)),
            plan_of(make(MPI_Type_vector, 3000, 2, 5, MPI_INT)));
  EXPECT_LT(plan_of(make(MPI_Type_create_indexed_block_c, 3000, 1, grid.data(), MPI_INT)).size(),
            300U);
  EXPECT_LT(plan_of(make(MPI_Type_indexed_c, 3000, lengths.data(), evenly.data(), MPI_INT)).size(),
            300U);
}

TEST(Plans, MergeNeighboursAcrossLevels) {
  const Type inner = structure({1, 1}, {0, 8}, {MPI_INT, MPI_INT});
  const Type outer = structure({1, 1, 1}, {0, 4, 16}, {MPI_INT, inner, MPI_CHAR});
  const weft_buffer buffer{nullptr, 1, commit_and_watch(outer)};
  EXPECT_EQ(spy().data->count_runs(&buffer), 2);
}

/// Stops after a while, as a damaged count may be huge.
void expect_runs_within_bounds(const weft_datatype* type) {
  struct Progress {
    const weft_datatype* type;
    int runs_left;
  } progress{type, 10000};
  const auto check = [](void* context, weft_run run) {
    auto& [checked, runs_left] = *static_cast<Progress*>(context);
    const MPI_Count start = reinterpret_cast<MPI_Count>(run.base) - checked->true_lower_bound;
    EXPECT_TRUE(start >= 0 && start + static_cast<MPI_Count>(run.size) <= checked->true_extent);
    return --runs_left;
  };
  const weft_buffer buffer{nullptr, 1, type};
  spy().data->visit_runs(&buffer, check, &progress);
}

TEST(Plans, ThatAreDamagedAreRefusedOrStayWithinTheirBounds) {
  ModelMaker random(7);
  int refused = 0;
  for (int round = 0; round < 200; ++round) {
    const Model model = random.derived();
    const weft_datatype* sound = commit_and_watch(model.type);
    for (int attempt = 0; sound != nullptr && attempt < 20; ++attempt) {
      Bytes bytes = exported(sound);
      const Counts values{0, -1, 24, 72, INT64_MAX, INT64_MIN, 1LL << 32, random.between(1, 99)};
      std::memcpy(&bytes[random.between(0, std::ssize(bytes) / 8 - 1) * 8],
                  &values[random.between(0, 7)], 8);
      bytes.resize(attempt == 0 ? random.between(0, std::ssize(bytes) - 1) : bytes.size());
      const weft_datatype* type = nullptr;
      const weft_status status = spy().data->import_type({bytes.data(), bytes.size()}, &type);
      if (status == WEFT_OK) {
        expect_runs_within_bounds(type);
        spy().data->release(type);
      } else {
        EXPECT_EQ(status, WEFT_ERR_TYPE);
        ++refused;
      }
    }
  }
  EXPECT_GT(refused, 1000);
}

TEST(Plans, AtTheNestingLimitAreUsedAndImported) {
  Type type = MPI_CHAR;
  for (int level = 1; level <= WEFT_DT_NESTING_LIMIT; ++level) {
    type = structure({1, 1}, {0, 2 * level}, {type, MPI_CHAR});
  }
  const weft_datatype* imported = nullptr;
  ASSERT_EQ(spy().data->import_type(spy().data->export_type(commit_and_watch(type)), &imported),
            WEFT_OK);
  spy().data->release(imported);

  Bytes memory(2 * WEFT_DT_NESTING_LIMIT + 1);
  Bytes expected;
  for (std::size_t index = 0; index < memory.size(); index += 2) {
    expected.push_back(memory[index] = index % 251);
  }
  EXPECT_EQ(packed(memory.data(), 1, type), expected);
  MPI_Datatype deeper = MPI_DATATYPE_NULL;
  EXPECT_CLASS(MPI_Type_contiguous(1, type, &deeper), MPI_ERR_TYPE);
}

TEST(NoComponent, DenseTypesWorkAndOthersNameTheFramework) {
  const std::vector<int> values{1, 2, 3, 4};
  const Type dense = make(MPI_Type_vector, 2, 2, 2, MPI_INT).committed();
  EXPECT_EQ(packed(values.data(), 1, dense), packed(values.data(), 4, MPI_INT));

  const Type strided = make(MPI_Type_vector, 2, 1, 2, MPI_INT);
  MPI_Datatype handle = strided;
  const int code = MPI_Type_commit(&handle);
  EXPECT_CLASS(code, MPI_ERR_UNSUPPORTED_OPERATION);
  EXPECT_NE(error_text(code).find("dt framework"), std::string::npos) << error_text(code);
}

}  // namespace
}  // namespace weft::test
