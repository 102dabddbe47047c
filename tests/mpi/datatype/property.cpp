// Random nested types against their type maps, and every size of block against plain loops.
// WEFT_TEST_SEEDS sets how many random types a test tries.
#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "arena.hpp"
#include "model.hpp"

namespace weft::test {
namespace {

using Property = WithKernels;

unsigned seed_count() {
  const char* text = std::getenv("WEFT_TEST_SEEDS");
  return text != nullptr ? std::stoul(text) : 150;
}

/// Calls `visit(offset, size)` for fragments that cover `size` bytes, in a random order.
template <class Visit>
void for_fragments(ModelMaker& random, MPI_Count size, MPI_Count unit, Visit visit) {
  Counts cuts{0, size};
  for (MPI_Count left = random.between(0, 6); left > 0; --left) {
    cuts.push_back(random.between(0, size / unit) * unit);
  }
  std::sort(cuts.begin(), cuts.end());
  const std::size_t first = random.between(0, 6);
  for (std::size_t turn = 0; turn + 1 < cuts.size(); ++turn) {
    const std::size_t index = (first + turn) % (cuts.size() - 1);
    visit(cuts[index], static_cast<std::size_t>(cuts[index + 1] - cuts[index]));
  }
}

void expect_round_trip(MPI_Datatype type, MPI_Count count, const Counts& places, unsigned seed) {
  const Arena source(places, seed);
  const Arena middle(source.size(), seed / 2 + 1000);
  MPI_Count position = 0;
  OK(MPI_Pack_c(source.base(), count, type, middle.base(), middle.size(), &position,
                MPI_COMM_SELF));
  const Bytes expected = source.gather();
  EXPECT_TRUE(middle.holds_only(expected)) << "seed " << seed;
  if (!source.overlapping()) {
    const Arena target(places, seed + 2001);
    position = 0;
    OK(MPI_Unpack_c(middle.base(), middle.size(), &position, target.base(), count, type,
                    MPI_COMM_SELF));
    EXPECT_TRUE(target.holds_only(expected)) << "seed " << seed;
  }
}

/// A committed type that is not dense, as components see it, with the places of `count` items.
struct Sample {
  Model model;
  const weft_datatype* type = nullptr;
  MPI_Count count = 0;
  Counts places;

  explicit Sample(ModelMaker& random) {
    while (type == nullptr) {
      model = random.derived();
      type = commit_and_watch(model.type);
    }
    set_count(std::max<MPI_Count>(random.count_of(model), 1));
  }

  void set_count(MPI_Count items) {
    count = items;
    places = model.byte_places(count);
  }
};

/// A sample whose bytes do not overlap, with room for at least `size` of them.
Sample receiving_sample(ModelMaker& random, MPI_Count size) {
  for (;;) {
    Sample sample(random);
    sample.set_count(size / sample.type->size + 1);
    if (sample.count * std::abs(sample.type->extent) < 100000 + 4 * size &&
        !Arena(sample.places, 0).overlapping()) {
      return sample;
    }
  }
}

Bytes int_sums(const Bytes& left, const Bytes& right) {
  Bytes sums(left.size());
  for (std::size_t at = 0; at < sums.size(); at += sizeof(unsigned)) {
    std::array<unsigned, 2> terms{};
    std::memcpy(&terms[0], &left[at], sizeof(unsigned));
    std::memcpy(&terms[1], &right[at], sizeof(unsigned));
    const unsigned sum = terms[0] + terms[1];
    std::memcpy(&sums[at], &sum, sizeof sum);
  }
  return sums;
}

TEST_F(Property, BoundsElementsAndPackedBytesFollowTheTypeMap) {
  for (unsigned seed = 0; seed < 2 * seed_count(); ++seed) {
    ModelMaker random(seed);
    const Model model = random.derived();
    SCOPED_TRACE(model.text);
    EXPECT_EQ(measures(model.type), model.expected_measures()) << model.text;
    const MPI_Count count = random.count_of(model);
    expect_round_trip(model.type.committed(), count, model.byte_places(count), seed);

    const MPI_Count elements = random.between(0, 3 * std::ssize(model.map));
    MPI_Count bytes = 0;
    for (MPI_Count index = 0; index < elements; ++index) {
      bytes += model.map[index % model.map.size()].size;
    }
    MPI_Status status{};
    MPI_Count answer = -1;
    OK(MPI_Status_set_elements_c(&status, model.type, elements));
    OK(MPI_Get_count_c(&status, MPI_BYTE, &answer));
    EXPECT_EQ(answer, bytes);
    OK(MPI_Get_elements_c(&status, model.type, &answer));
    EXPECT_EQ(answer, elements);
  }
}

TEST_F(Property, FragmentsStartAtAnyByteEvenInAnImportedType) {
  for (unsigned seed = 0; seed < seed_count(); ++seed) {
    ModelMaker random(seed + 1000000);
    const Sample sample(random);
    const weft_data_services& data = *spy().data;
    const weft_datatype* imported = nullptr;
    ASSERT_EQ(data.import_type(data.export_type(sample.type), &imported), WEFT_OK)
        << sample.model.text;

    const Arena source(sample.places, seed);
    const Arena target(sample.places, seed + 2001);
    const weft_buffer from{source.base(), sample.count, sample.type};
    const weft_buffer to{target.base(), sample.count, imported};
    const Bytes expected = source.gather();
    for_fragments(random, source.size(), 1, [&](MPI_Count offset, std::size_t size) {
      const Arena fragment(static_cast<MPI_Count>(size), offset);
      data.pack(&from, offset, {fragment.base(), size});
      EXPECT_TRUE(
          fragment.holds_only({expected.begin() + offset, expected.begin() + offset + size}))
          << sample.model.text;
      data.unpack(&to, offset, {fragment.base(), size});
    });
    EXPECT_TRUE(target.overlapping() || target.holds_only(expected)) << sample.model.text;
    data.release(imported);
  }
}

TEST_F(Property, RunsCoverTheTypeMapInOrder) {
  for (unsigned seed = 0; seed < seed_count(); ++seed) {
    ModelMaker random(seed + 2000000);
    const Sample sample(random);
    const weft_buffer buffer{nullptr, sample.count, sample.type};
    std::vector<weft_run> runs;
    const auto note = [](void* list, weft_run run) {
      static_cast<std::vector<weft_run>*>(list)->push_back(run);
      return 1;
    };
    EXPECT_EQ(spy().data->visit_runs(&buffer, note, &runs), 1);
    EXPECT_LE(std::ssize(runs), spy().data->count_runs(&buffer));
    Counts places;
    for (const weft_run& run : runs) {
      for (std::size_t byte = 0; byte < run.size; ++byte) {
        places.push_back(reinterpret_cast<MPI_Count>(run.base) + byte);
      }
    }
    EXPECT_TRUE(places == sample.places) << sample.model.text;
  }
}

TEST_F(Property, OneLayoutCopiesAndReducesIntoAnother) {
  for (unsigned seed = 0; seed < seed_count() / 2; ++seed) {
    ModelMaker random(seed + 3000000, true);
    const Sample sent(random);
    const Arena source(sent.places, seed);
    const Sample received = receiving_sample(random, source.size());
    const std::string text = sent.model.text + " into " + received.model.text;
    const Arena target(received.places, seed + 2001);
    const weft_buffer from{source.base(), sent.count, sent.type};
    const weft_buffer to{target.base(), received.count, received.type};
    const weft_data_services& data = *spy().data;
    const weft_operation* sum = data.predefined_operation(WEFT_OP_SUM);
    Bytes bytes = source.gather();

    Bytes expected = int_sums(bytes, target.gather());
    EXPECT_EQ(data.reduce(sum, &from, &to), WEFT_OK);
    EXPECT_TRUE(target.holds_only(expected)) << text;

    for_fragments(random, source.size(), sizeof(int), [&](MPI_Count offset, std::size_t size) {
      EXPECT_EQ(data.reduce_packed(sum, {bytes.data() + offset, size}, &to, offset), WEFT_OK);
    });
    EXPECT_TRUE(target.holds_only(int_sums(bytes, expected))) << text;

    EXPECT_EQ(data.copy(&from, &to), WEFT_OK);
    EXPECT_TRUE(target.holds_only(bytes)) << text;
    EXPECT_EQ(data.copy(&to, &from), WEFT_ERR_TRUNCATE);
  }
}

TEST_F(Property, BlocksOfEverySizeMoveExactly) {
  for (MPI_Count size = 1; size <= 2200; size += size < 1100 ? 1 : 97) {
    const MPI_Count stride = size + 1 + size % 7;
    const Counts strided{0, stride, 2 * stride};
    const Counts scattered{3 * stride + 1, 0, stride};
    const Counts& starts = size % 2 == 0 || size > 140 ? strided : scattered;
    Counts places;
    for (MPI_Count byte = 0; byte < 3 * size; ++byte) {
      places.push_back(starts[byte / size] + byte % size);
    }
    const Type type = make(MPI_Type_create_hindexed_block_c, 3, size, starts.data(), MPI_BYTE);
    expect_round_trip(type.committed(), 1, places, size / 2);
  }
}

TEST_F(Property, ArraysOfSmallStructsMoveExactly) {
  for (unsigned seed = 0; seed < seed_count(); ++seed) {
    ModelMaker random(seed + 4000000);
    const MPI_Count unit = 1 << random.between(0, 2);
    Counts lengths;
    Counts displacements;
    Model model;
    for (MPI_Count left = random.between(1, 4); left > 0; --left) {
      const MapEntry member{model.upper, unit * random.between(1, 4)};
      const MPI_Count place = random.between(0, std::ssize(lengths));
      model.map.insert(model.map.begin() + place, member);
      lengths.insert(lengths.begin() + place, member.size);
      displacements.insert(displacements.begin() + place, member.displacement);
      model.upper += member.size + unit * random.between(0, 3);
    }
    const Type members = structure(lengths, displacements, std::vector(lengths.size(), MPI_BYTE));
    const Type type = make(MPI_Type_create_resized, members, 0, model.upper);
    const MPI_Count count = random.between(200, 300);
    expect_round_trip(type.committed(), count, model.byte_places(count), seed);
  }
}

/// Rows of blocks, with the sizes, counts and strides at which the engine changes its loop.
TEST_F(Property, GridsOfBlocksMoveExactlyAtEveryStride) {
  unsigned seed = 0;
  for (const int size : {1, 2, 4, 8, 12, 16, 32, 33, 48, 49, 64, 65, 80, 81, 129, 256, 257}) {
    for (const int stride : {2 * size, 3 * size, -2 * size, 768, 1536, -2048}) {
      for (const auto& [count, rows] : {std::pair{7, 3}, {13, 70}, {2, 130}, {271, 1}, {135, 2}}) {
        const MPI_Count row_stride = (count + 1) * std::abs(stride) + 4;
        Counts places;
        for (MPI_Count block = 0; block < rows * count; ++block) {
          for (MPI_Count byte = 0; byte < size; ++byte) {
            places.push_back(block / count * row_stride + block % count * stride + byte);
          }
        }
        const Type row = make(MPI_Type_create_hvector, count, size, stride, MPI_BYTE);
        const Type grid = make(MPI_Type_create_hvector, rows, 1, row_stride, row);
        expect_round_trip(grid.committed(), 1, places, ++seed);
      }
    }
  }
}

TEST_F(Property, ColumnsOfAMatrixArePackedAsItsTranspose) {
  constexpr int rows = 37;
  // The second width makes the engine go by tiles.
  for (const int columns : {83, 256}) {
    const Type column = make(MPI_Type_vector, rows, 1, columns, MPI_FLOAT);
    Model model{.upper = sizeof(float)};
    for (int row = 0; row < rows; ++row) {
      model.map.push_back({row * columns * model.upper, model.upper});
    }
    const Type type = make(MPI_Type_create_resized, column, 0, model.upper);
    expect_round_trip(type.committed(), columns - 2, model.byte_places(columns - 2), 1);
  }
}

}  // namespace
}  // namespace weft::test
