// Datatype rows, for two ranks. Packing is MPI_Pack and then MPI_Unpack.
#include <array>
#include <cstddef>
#include <cstring>
#include <random>
#include <vector>

#include "ping_pong.hpp"

namespace bench {
namespace {

/// `count` items of a type that lie within `span` bytes. `covered` lists their bytes by hand.
struct Shape {
  MPI_Datatype type = MPI_DATATYPE_NULL;
  int count = 1;
  std::size_t span = 0;
  std::vector<bool> covered;

  void cover(std::size_t offset, std::size_t size) {
    covered.resize(span);
    std::fill_n(covered.begin() + offset, size, true);
  }

  std::vector<char> source() const {
    std::vector<char> bytes(span);
    for (std::size_t index = 0; index < span; ++index) {
      bytes[index] = static_cast<char>(index % 251 + 1);
    }
    return bytes;
  }

  void check_and_free(const std::vector<char>& result) {
    const std::vector<char> bytes = source();
    for (std::size_t index = 0; index < span; ++index) {
      require(result[index] == (covered[index] ? bytes[index] : 0), "a datatype's bytes");
    }
    MPI_Type_free(&type);
  }
};

Shape strided(int count, int stride, MPI_Datatype element, std::size_t size) {
  Shape shape{.span = count * stride * size};
  MPI_Type_vector(count, 1, stride, element, &shape.type);
  for (int index = 0; index < count; ++index) {
    shape.cover(index * stride * size, size);
  }
  return shape;
}

Shape cube_face() {
  constexpr int side = 64;
  const std::array sizes{side, side, side};
  const std::array part{side, side, 2};
  const std::array starts{0, 0, 0};
  Shape shape{.span = sizeof(double) * side * side * side};
  MPI_Type_create_subarray(3, sizes.data(), part.data(), starts.data(), MPI_ORDER_C, MPI_DOUBLE,
                           &shape.type);
  for (int line = 0; line < side * side; ++line) {
    shape.cover(sizeof(double) * side * line, 2 * sizeof(double));
  }
  return shape;
}

Shape particles() {
  struct Particle {
    int id;
    std::array<double, 3> position;
    double not_sent;
    char kind;
  };
  const std::array lengths{1, 3, 1};
  const std::array<MPI_Aint, 3> offsets{offsetof(Particle, id), offsetof(Particle, position),
                                        offsetof(Particle, kind)};
  const std::array<MPI_Datatype, 3> types{MPI_INT, MPI_DOUBLE, MPI_CHAR};
  Shape shape{.count = 4096, .span = 4096 * sizeof(Particle)};
  MPI_Type_create_struct(3, lengths.data(), offsets.data(), types.data(), &shape.type);
  for (std::size_t start = 0; start < shape.span; start += sizeof(Particle)) {
    shape.cover(start + offsets[0], sizeof(int));
    shape.cover(start + offsets[1], 3 * sizeof(double));
    shape.cover(start + offsets[2], 1);
  }
  return shape;
}

Shape irregular() {
  std::minstd_rand random(1);
  std::vector<int> places(8192);
  int next = 0;
  for (int& place : places) {
    place = next;
    next += 1 + static_cast<int>(random() % 5);
  }
  Shape shape{.span = next * sizeof(double)};
  MPI_Type_create_indexed_block(places.size(), 1, places.data(), MPI_DOUBLE, &shape.type);
  for (const int place : places) {
    shape.cover(place * sizeof(double), sizeof(double));
  }
  return shape;
}

void pack_and_unpack(Row& row, Shape shape) {
  MPI_Type_commit(&shape.type);
  const std::vector<char> source = shape.source();
  std::vector<char> result(shape.span);
  int size = 0;
  MPI_Pack_size(shape.count, shape.type, MPI_COMM_WORLD, &size);
  std::vector<char> packed(size);
  row.measure(1, [&] {
    int position = 0;
    MPI_Pack(source.data(), shape.count, shape.type, packed.data(), size, &position,
             MPI_COMM_WORLD);
    position = 0;
    MPI_Unpack(packed.data(), size, &position, result.data(), shape.count, shape.type,
               MPI_COMM_WORLD);
  });
  shape.check_and_free(result);
}

void typed_latency(Row& row, Shape shape) {
  MPI_Type_commit(&shape.type);
  const std::vector<char> source = shape.source();
  std::vector<char> result(shape.span);
  measure_ping_pong(row, source.data(), result.data(), shape.count, shape.type);
  shape.check_and_free(result);
}

void make_subarray(Row& row) {
  const std::array sizes{512, 512};
  const std::array part{16, 16};
  std::array starts{0, 32};
  int size = 0;
  row.measure(1, [&] {
    starts[0] = (starts[0] + 1) % 256;
    MPI_Datatype type = MPI_DATATYPE_NULL;
    MPI_Type_create_subarray(2, sizes.data(), part.data(), starts.data(), MPI_ORDER_C, MPI_DOUBLE,
                             &type);
    MPI_Type_commit(&type);
    if (size == 0) {
      MPI_Type_size(type, &size);
    }
    MPI_Type_free(&type);
  });
  require(size == 16 * 16 * 8, "a subarray's size");
}

}  // namespace

void add_datatype_rows() {
  add_row("datatypes/pack_vector_float", 0.90, "every other float, 16,384 of them",
          [](Row& row) { pack_and_unpack(row, strided(16384, 2, MPI_FLOAT, sizeof(float))); });
  add_row("datatypes/pack_cube_face", usual_bar, "64x64x2 doubles of a cube",
          [](Row& row) { pack_and_unpack(row, cube_face()); });
  add_row("datatypes/pack_structs", 0.15, "4,096 structs with gaps",
          [](Row& row) { pack_and_unpack(row, particles()); });
  add_row("datatypes/pack_indexed", usual_bar, "8,192 doubles at irregular places",
          [](Row& row) { pack_and_unpack(row, irregular()); });
  add_row("datatypes/send_vector_512KiB", 0.90, "half a ping-pong of every fourth double",
          [](Row& row) { typed_latency(row, strided(65536, 4, MPI_DOUBLE, sizeof(double))); });
  add_row("datatypes/send_structs", 0.30, "half a ping-pong of 4,096 structs",
          [](Row& row) { typed_latency(row, particles()); });
  add_row("datatypes/type_lifecycle", 0.80, "create, commit and free a subarray", make_subarray);
}

}  // namespace bench
