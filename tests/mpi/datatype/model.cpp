// Each constructor is modelled by placing the items that it describes, one at a time.
#include "model.hpp"

#include <algorithm>
#include <functional>

namespace weft::test {
namespace {

Model begin_model(const std::string& name, const Counts& numbers, const Model& part) {
  Model model;
  model.text = name + testing::PrintToString(numbers) + "(" + part.text + ")";
  return model;
}

void place_block(Model& model, const Model& part, MPI_Count displacement, MPI_Count length) {
  for (MPI_Count index = 0; index < length; ++index) {
    model.place(part, displacement + index * part.extent());
  }
}

/// Places the items of an array for which `taken(dimension, index)` holds in every dimension.
void place_array(Model& model, const Model& part, const Counts& sizes, int order,
                 const std::function<bool(std::size_t, MPI_Count)>& taken) {
  MPI_Count total = 1;
  for (const MPI_Count size : sizes) {
    total *= size;
  }
  for (MPI_Count item = 0; item < total; ++item) {
    bool inside = true;
    MPI_Count rest = item;
    for (std::size_t level = 0; level < sizes.size(); ++level) {
      const std::size_t dimension = order == MPI_ORDER_C ? sizes.size() - 1 - level : level;
      inside = inside && taken(dimension, rest % sizes[dimension]);
      rest /= sizes[dimension];
    }
    place_block(model, part, item * part.extent(), inside ? 1 : 0);
  }
  model.lower = 0;
  model.upper = total * part.extent();
  model.resized = true;
}

}  // namespace

void Model::place(const Model& part, MPI_Count displacement) {
  const bool first = part.resized ? !resized : !resized && map.empty();
  if (part.resized || (!resized && !part.map.empty())) {
    lower = first ? displacement + part.lower : std::min(lower, displacement + part.lower);
    upper = first ? displacement + part.upper : std::max(upper, displacement + part.upper);
    resized = part.resized;
  }
  for (const MapEntry& entry : part.map) {
    map.push_back({displacement + entry.displacement, entry.size});
    alignment = std::max(alignment, part.alignment);
  }
}

Counts Model::expected_measures() const {
  const Counts places = byte_places(1);
  if (places.empty()) {
    return {0, lower, extent(), 0, 0};
  }
  const auto [first, last] = std::minmax_element(places.begin(), places.end());
  return {std::ssize(places), lower, extent(), *first, *last + 1 - *first};
}

Counts Model::byte_places(MPI_Count count) const {
  Counts places;
  for (MPI_Count item = 0; item < count; ++item) {
    for (const MapEntry& entry : map) {
      for (MPI_Count byte = 0; byte < entry.size; ++byte) {
        places.push_back(item * extent() + entry.displacement + byte);
      }
    }
  }
  return places;
}

MPI_Count ModelMaker::between(MPI_Count low, MPI_Count high) {
  return low + static_cast<MPI_Count>(random_() % (high - low + 1));
}

MPI_Count ModelMaker::count_of(const Model& part) {
  const MPI_Count most =
      std::min(600 / (std::ssize(part.map) + 1), 40000 / (std::abs(part.extent()) + 1));
  return one_in(25)
             ? 0
             : between(1, std::max<MPI_Count>(one_in(2) ? most : std::min<MPI_Count>(most, 5), 2));
}

MPI_Count ModelMaker::gap() {
  const MPI_Count unit = only_ints_ || one_in(2) ? 4 : between(1, 2);
  return one_in(3) ? 0 : unit * between(1, one_in(8) ? 100 : 4);
}

Model ModelMaker::derived() {
  return nested(static_cast<int>(between(1, 4)));
}

Model ModelMaker::nested(int depth) {
  if (depth == 0) {
    return basic();
  }
  constexpr std::array constructors{
      &ModelMaker::vector,  &ModelMaker::vector,   &ModelMaker::indexed, &ModelMaker::indexed,
      &ModelMaker::resized, &ModelMaker::subarray, &ModelMaker::darray};
  Model model =
      one_in(4) ? mixed(depth) : (this->*constructors.at(between(0, 6)))(nested(depth - 1));
  while (!model.resized && model.extent() % model.alignment != 0) {
    ++model.upper;
  }
  return model;
}

Model ModelMaker::basic() {
  const std::array<Model, 8> basics{{{MPI_INT, "int", {{0, 4}}, 0, 4, 4},
                                     {MPI_CHAR, "char", {{0, 1}}, 0, 1, 1},
                                     {MPI_SHORT, "short", {{0, 2}}, 0, 2, 2},
                                     {MPI_FLOAT, "float", {{0, 4}}, 0, 4, 4},
                                     {MPI_DOUBLE, "double", {{0, 8}}, 0, 8, 8},
                                     {MPI_C_DOUBLE_COMPLEX, "complex", {{0, 16}}, 0, 16, 8},
                                     {MPI_SHORT_INT, "short_int", {{0, 2}, {4, 4}}, 0, 8, 4},
                                     {MPI_DOUBLE_INT, "double_int", {{0, 8}, {8, 4}}, 0, 16, 8}}};
  return basics.at(only_ints_ ? 0 : between(0, 7));
}

Model ModelMaker::vector(const Model& part) {
  const bool long_blocks = one_in(4);
  const MPI_Count length = long_blocks ? count_of(part) : between(1, 2);
  const MPI_Count count = long_blocks ? between(1, 4) : count_of(part);
  const MPI_Count sign = one_in(5) ? -1 : 1;
  const MPI_Count items = sign * (length + between(0, 3));
  const bool in_bytes = one_in(2);
  const MPI_Count stride =
      in_bytes ? sign * (length * part.extent() + gap()) : items * part.extent();
  Model model = begin_model("vector", {count, length, stride}, part);
  model.type = in_bytes ? make(MPI_Type_create_hvector, count, length, stride, part.type)
                        : make(MPI_Type_vector_c, count, length, items, part.type);
  for (MPI_Count index = 0; index < count; ++index) {
    place_block(model, part, index * stride, length);
  }
  return model;
}

Model ModelMaker::indexed(const Model& part) {
  const MPI_Count count = count_of(part) * 2 / 3;
  const bool one_length = one_in(2);
  // Lists that repeat themselves, as a whole or nearly, are those that get recognised.
  const MPI_Count period = one_in(2) ? between(1, 4) : count + 1;
  const MPI_Count longest = one_in(4) ? 12 / (std::ssize(part.map) + 1) + 1 : 2;
  Counts lengths(count + 1, between(1, longest));
  Counts steps(count + 1);
  Counts starts;
  MPI_Count next = between(-5, 5);
  for (MPI_Count index = 0; index < count; ++index) {
    const bool fresh = index < period || one_in(200);
    lengths[index] = one_length ? lengths[0]
                     : fresh    ? between(0, longest)
                                : lengths[index - period];
    steps[index] = fresh ? between(0, 3) : steps[index - period];
    starts.push_back(next);
    next += lengths[index] + steps[index];
  }
  if (one_length && one_in(3)) {
    std::shuffle(starts.begin(), starts.end(), random_);
  }
  Model model = begin_model("indexed", starts, part);
  Counts bytes;
  for (MPI_Count index = 0; index < count; ++index) {
    bytes.push_back(starts[index] * part.extent());
    place_block(model, part, bytes.back(), lengths[index]);
  }
  const bool in_bytes = one_in(2);
  const MPI_Count* displacements = in_bytes ? bytes.data() : starts.data();
  model.type = one_length ? make(in_bytes ? MPI_Type_create_hindexed_block_c
                                          : MPI_Type_create_indexed_block_c,
                                 count, lengths[0], displacements, part.type)
                          : make(in_bytes ? MPI_Type_create_hindexed_c : MPI_Type_indexed_c, count,
                                 lengths.data(), displacements, part.type);
  return model;
}

Model ModelMaker::mixed(int depth) {
  Model model{.text = "struct("};
  std::vector<Type> members;
  Counts lengths;
  Counts displacements;
  const MPI_Count sign = one_in(6) ? -1 : 1;
  MPI_Count next = gap();
  for (MPI_Count left = between(1, 5); left > 0; --left) {
    const Model part = nested(one_in(2) ? 0 : depth - 1);
    members.push_back(part.type);
    lengths.push_back(one_in(3) && part.map.size() < 50 ? between(0, 3) : 1);
    const MPI_Count room = lengths.back() * std::abs(part.extent());
    displacements.push_back((sign > 0 ? next : -next - room) - part.lower);
    next += room + gap();
    place_block(model, part, displacements.back(), lengths.back());
    model.text += begin_model("", {lengths.back(), displacements.back()}, part).text;
  }
  model.text += ")";
  model.type = structure(lengths, displacements, {members.begin(), members.end()});
  return model;
}

Model ModelMaker::resized(const Model& part) {
  const MPI_Count lower = part.lower - gap();
  const MPI_Count extent = (one_in(4) ? -1 : 1) * (one_in(5) ? gap() : part.extent() + gap());
  Model model = begin_model("resized", {lower, extent}, part);
  model.place(part, 0);
  model.type = make(MPI_Type_create_resized, part.type, lower, extent);
  model.lower = lower;
  model.upper = lower + extent;
  model.resized = true;
  return model;
}

Model ModelMaker::subarray(const Model& part) {
  const int order = one_in(2) ? MPI_ORDER_C : MPI_ORDER_FORTRAN;
  const MPI_Count dimensions = part.map.size() > 20 ? 1 : between(1, 3);
  Counts sizes;
  Counts subsizes;
  Counts starts;
  while (std::ssize(sizes) < dimensions) {
    sizes.push_back(between(1, part.map.size() > 2 ? 4 : 9));
    subsizes.push_back(one_in(3) ? sizes.back() : between(1, sizes.back()));
    starts.push_back(between(0, sizes.back() - subsizes.back()));
  }
  Model model = begin_model("subarray", subsizes, part);
  model.type = make(MPI_Type_create_subarray_c, dimensions, sizes.data(), subsizes.data(),
                    starts.data(), order, part.type);
  place_array(model, part, sizes, order, [&](std::size_t dimension, MPI_Count index) {
    return index >= starts[dimension] && index < starts[dimension] + subsizes[dimension];
  });
  return model;
}

Model ModelMaker::darray(const Model& part) {
  const int order = one_in(2) ? MPI_ORDER_C : MPI_ORDER_FORTRAN;
  const MPI_Count dimensions = part.map.size() > 8 ? 1 : between(1, 2);
  Counts sizes;
  Counts blocks;
  Counts coordinates;
  std::vector<int> distributions;
  std::vector<int> arguments;
  std::vector<int> grid;
  int processes = 1;
  int process = 0;
  while (std::ssize(sizes) < dimensions) {
    sizes.push_back(between(1, part.map.size() > 50 ? 4 : 14));
    grid.push_back(static_cast<int>(between(1, 3)));
    const bool cyclic = one_in(2);
    const MPI_Count extra = between(0, 2);
    blocks.push_back((cyclic ? 1 : (sizes.back() + grid.back() - 1) / grid.back()) + extra);
    distributions.push_back(grid.back() == 1 && one_in(2) ? MPI_DISTRIBUTE_NONE
                            : cyclic                      ? MPI_DISTRIBUTE_CYCLIC
                                                          : MPI_DISTRIBUTE_BLOCK);
    arguments.push_back(extra == 0 ? MPI_DISTRIBUTE_DFLT_DARG : static_cast<int>(blocks.back()));
    coordinates.push_back(between(0, grid.back() - 1));
    processes *= grid.back();
    process = process * grid.back() + static_cast<int>(coordinates.back());
  }
  Model model = begin_model("darray", sizes, part);
  model.type = make(MPI_Type_create_darray_c, processes, process, dimensions, sizes.data(),
                    distributions.data(), arguments.data(), grid.data(), order, part.type);
  place_array(model, part, sizes, order, [&](std::size_t dimension, MPI_Count index) {
    return index / blocks[dimension] % grid[dimension] == coordinates[dimension];
  });
  return model;
}

}  // namespace weft::test
