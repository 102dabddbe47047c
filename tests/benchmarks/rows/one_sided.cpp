// Rows of one-sided operations by rank 0 on rank 1. Each is followed by its flush.
#include <array>

#include "window.hpp"

namespace bench {
namespace {

void put_blocks(Row& row, Flavor flavor, int bytes, int blocks) {
  Window window(flavor, bytes * blocks);
  const int count = words_in(bytes);
  const Words values = words_of(0, count * blocks);
  window.measure_flushed(row, blocks, [&] {
    for (int start = 0; start < count * blocks; start += count) {
      MPI_Put(&values[start], count, MPI_LONG, 1, start, count, MPI_LONG, window.handle);
    }
  });
  window.expect(values, "put");
}

void put_block(Row& row, Flavor flavor, int bytes) {
  put_blocks(row, flavor, bytes, 1);
}

void put_64_blocks(Row& row, Flavor flavor, int bytes) {
  put_blocks(row, flavor, bytes, 64);
}

void get_block(Row& row, Flavor flavor, int bytes) {
  Window window(flavor, bytes);
  const int count = words_in(bytes);
  const Words values = words_of(1, count);
  window.at_target([&](long* cells) { std::ranges::copy(values, cells); });
  Words got(count);
  window.measure_flushed(
      row, 1, [&] { MPI_Get(got.data(), count, MPI_LONG, 1, 0, count, MPI_LONG, window.handle); });
  require(rank() == 1 || got == values, "get");
}

void get_column(Row& row, Flavor flavor) {
  constexpr int side = 256;
  Window window(flavor);
  window.at_target([](long* cells) { std::iota(cells, cells + side * side, 0); });
  MPI_Datatype column = MPI_DATATYPE_NULL;
  MPI_Type_vector(side, 1, side, MPI_LONG, &column);
  MPI_Type_commit(&column);
  Words got(side);
  window.measure_flushed(
      row, 1, [&] { MPI_Get(got.data(), side, MPI_LONG, 1, 3, 1, column, window.handle); });
  for (int line = 0; rank() == 0 && line < side; ++line) {
    require(got[line] == line * side + 3, "get of a column");
  }
  MPI_Type_free(&column);
}

void fetch_and_add(Row& row, Flavor flavor) {
  Window window(flavor);
  const long one = 1;
  long before = 0;
  const long steps = window.measure_flushed(
      row, 1, [&] { MPI_Fetch_and_op(&one, &before, MPI_LONG, 1, 0, MPI_SUM, window.handle); });
  require(rank() == 1 || before == steps - 1, "the value fetched");
  window.expect({steps}, "fetch and add");
}

/// Each swap succeeds, and adds one.
void compare_and_swap(Row& row, Flavor flavor) {
  Window window(flavor);
  long next = 0;
  long expected = 0;
  long found = 0;
  const long steps = window.measure_flushed(row, 1, [&] {
    expected = next++;
    MPI_Compare_and_swap(&next, &expected, &found, MPI_LONG, 1, 0, window.handle);
  });
  require(found == expected, "the value swapped out");
  window.expect({steps}, "compare and swap");
}

void accumulate_block(Row& row, Flavor flavor, int bytes) {
  Window window(flavor, bytes);
  const int count = words_in(bytes);
  const std::vector<double> ones(count, 1.0);
  const double steps = window.measure_flushed(row, 1, [&] {
    MPI_Accumulate(ones.data(), count, MPI_DOUBLE, 1, 0, count, MPI_DOUBLE, MPI_SUM, window.handle);
  });
  window.at_target<double>(
      [&](double* cells) { require(all_equal(std::span(cells, count), steps), "accumulate"); });
}

void accumulate_patch(Row& row, Flavor flavor) {
  Window window(flavor);
  const std::array sizes{256, 256};
  const std::array part{16, 16};
  const std::array starts{1, 2};
  const std::vector<double> ones(16 * 16, 1.0);
  const double steps = window.measure_flushed(row, 1, [&] {
    MPI_Datatype patch = MPI_DATATYPE_NULL;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Type_create_subarray(2, sizes.data(), part.data(), starts.data(), MPI_ORDER_C, MPI_DOUBLE,
                             &patch);
    MPI_Type_commit(&patch);
    MPI_Raccumulate(ones.data(), ones.size(), MPI_DOUBLE, 1, 0, 1, patch, MPI_SUM, window.handle,
                    &request);
    MPI_Type_free(&patch);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  });
  window.at_target<double>([&](double* cells) {
    for (int line = 1; line <= 16; ++line) {
      require(all_equal(std::span(&cells[line * 256 + 2], 16), steps), "accumulate on a patch");
    }
  });
}

void add_operations_on(Flavor flavor) {
  const bool allocated = flavor == Flavor::allocate;
  const auto series = [flavor](const char* name, const char* what,
                               void (*body)(Row&, Flavor, int)) {
    return Series{"windows", prefix_of(flavor) + name, what,
                  [=](Row& row, int bytes) { body(row, flavor, bytes); }};
  };
  const auto add = [flavor](const char* name, double bar, const char* what,
                            void (*body)(Row&, Flavor)) {
    add_row("windows/" + prefix_of(flavor) + name, bar, what, [=](Row& row) { body(row, flavor); });
  };
  const char* flushed =
      allocated ? "`Win_allocate`, with its flush" : "`Win_create` over `malloc`, with its flush";
  const double small_bar = allocated ? 0.70 : usual_bar;
  series("put", flushed, put_block).at(8, small_bar).at(mib).sweep();
  series("get", flushed, get_block).at(8, small_bar).at(kib).at(64 * kib).sweep();
  series("64_puts", "one of 64 puts before a flush", put_64_blocks).at(8).at(4 * kib);
  add("get_column", usual_bar, "256 words, 2 KiB apart", get_column);
  add("fetch_add", 0.90, "`Fetch_and_op`", fetch_and_add);
  add("swap", usual_bar, "`Compare_and_swap`", compare_and_swap);
  series("accumulate", "a sum of doubles", accumulate_block).at(64 * kib, allocated ? 1.05 : 0.90);
  add("patch_accumulate", 0.70, "`Raccumulate` on a new 16x16 subarray type", accumulate_patch);
}

}  // namespace

void add_one_sided_rows() {
  add_operations_on(Flavor::allocate);
  add_operations_on(Flavor::create);
}

}  // namespace bench
