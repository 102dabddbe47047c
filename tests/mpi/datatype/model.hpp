// Random nested datatypes, each with a type map that lists every one of its elements.
#pragma once

#include <random>

#include "types.hpp"

namespace weft::test {

struct MapEntry {
  MPI_Count displacement;
  MPI_Count size;
};

struct Model {
  Type type = MPI_DATATYPE_NULL;
  /// How it was built, for the message of a failure.
  std::string text;
  std::vector<MapEntry> map;
  MPI_Count lower = 0;
  MPI_Count upper = 0;
  MPI_Count alignment = 1;
  bool resized = false;

  MPI_Count extent() const { return upper - lower; }
  /// Takes in one more item of `part`.
  void place(const Model& part, MPI_Count displacement);
  /// As `measures` should give them.
  Counts expected_measures() const;
  /// Where each packed byte of `count` items lies.
  Counts byte_places(MPI_Count count) const;
};

class ModelMaker {
 public:
  /// With `only_ints`, every element is an aligned MPI_INT.
  explicit ModelMaker(unsigned seed, bool only_ints = false)
      : random_(seed), only_ints_(only_ints) {}

  /// A derived type that is not committed.
  Model derived();
  MPI_Count between(MPI_Count low, MPI_Count high);
  /// Mostly small, but sometimes as large as keeps a type of so many `part`s quick to check.
  MPI_Count count_of(const Model& part);

 private:
  bool one_in(int chances) { return between(1, chances) == 1; }
  MPI_Count gap();
  Model nested(int depth);
  Model basic();
  Model vector(const Model& part);
  Model indexed(const Model& part);
  Model mixed(int depth);
  Model resized(const Model& part);
  Model subarray(const Model& part);
  Model darray(const Model& part);

  std::mt19937 random_;
  bool only_ints_;
};

}  // namespace weft::test
