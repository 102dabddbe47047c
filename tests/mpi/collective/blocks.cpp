// The datatypes of the tests, and laying blocks out.
#include "blocks.hpp"

#include <algorithm>
#include <cstring>

namespace weft::test {

Shape::Shape(Kind kind) {
  if (kind == plain) {
    return;
  }
  ints_per_item = 2;
  if (kind == paired) {
    extent = 2;
    OK(MPI_Type_contiguous(2, MPI_INT, &type));
  } else {
    extent = 5;
    places = {3, 1};
    MPI_Datatype tight = MPI_DATATYPE_NULL;
    OK(MPI_Type_create_indexed_block(2, 1, places.data(), MPI_INT, &tight));
    OK(MPI_Type_create_resized(tight, 0, extent * sizeof(int), &type));
    OK(MPI_Type_free(&tight));
  }
  OK(MPI_Type_commit(&type));
}

Shape::~Shape() {
  if (type != MPI_INT) {
    OK(MPI_Type_free(&type));
  }
}

Blocks::Blocks(const Shape& shape, std::vector<int> lengths, Order order)
    : type(shape.type),
      counts(lengths.size()),
      displacements(lengths.size()),
      byte_displacements(lengths.size()),
      types(lengths.size(), shape.type),
      shape_(shape),
      lengths_(std::move(lengths)) {
  int end = 0;
  for (std::size_t turn = 0; turn < lengths_.size(); ++turn) {
    const std::size_t block = order == adjacent ? turn : lengths_.size() - 1 - turn;
    counts[block] = shape.items(lengths_[block]);
    displacements[block] = end + (order == adjacent ? 0 : 1);
    byte_displacements[block] = displacements[block] * shape.extent * sizeof(int);
    end = displacements[block] + counts[block];
  }
  memory_.resize((end + 1) * shape.extent);
  clear();
}

void Blocks::clear() {
  std::memset(memory_.data(), 0xEE, memory_.size() * sizeof(int));
}

void Blocks::fill(int block, const std::function<int(int)>& value) {
  int* const first = &memory_[displacements[block] * shape_.extent];
  for (int n = 0, length = lengths_[block]; n < length; ++n) {
    first[shape_.place(n)] = value(n);
  }
}

void Blocks::expect_equal(const Blocks& expected) const {
  if (memory_ != expected.memory_) {
    const auto [got, wanted] =
        std::mismatch(memory_.begin(), memory_.end(), expected.memory_.begin());
    FAIL() << "int " << got - memory_.begin() << " is " << *got << ", not " << *wanted;
  }
}

}  // namespace weft::test
