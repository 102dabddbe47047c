// Collectives across nodes: who sends what, the brackets, segments, and failures that cross the
// levels. Needs at least nine ranks, dealt round several nodes, and segments of 4 KiB.
#include <malloc.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <numeric>
#include <random>

#include "scenario.hpp"
#include "support/hints.hpp"
#include "window/counter.hpp"

namespace weft::test {
namespace {

/// A communicator of all ranks, and where those run.
struct Layout {
  explicit Layout(bool by_node) {
    MPI_Comm node = MPI_COMM_NULL;
    OK(MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node));
    leading = rank(node) == 0;
    alone = ranks(node) == 1;
    int leader = rank();
    OK(MPI_Bcast(&leader, 1, MPI_INT, 0, node));
    OK(MPI_Comm_free(&node));
    OK(MPI_Comm_split(MPI_COMM_WORLD, 0, by_node ? leader : 0, &all));
    OK(MPI_Allgather(&leader, 1, MPI_INT, leader_of.data(), 1, MPI_INT, all));
    me = rank(all);
    for (int call = 0; call < 20; ++call) {
      OK(MPI_Barrier(all));
    }
  }
  Layout(const Layout&) = delete;
  Layout& operator=(const Layout&) = delete;
  ~Layout() { OK(MPI_Comm_free(&all)); }

  MPI_Comm all = MPI_COMM_NULL;
  int me = 0;
  bool leading = false;
  bool alone = false;
  /// By rank in `all`, the world rank of its node's leader.
  std::vector<int> leader_of = std::vector<int>(ranks());
};

TEST(Hierarchy, OnlyLeadersSendFramesAndNodesUseSharedMemory) {
  const Counter granted("coll_shm_communicators");
  const Layout layout(true);
  EXPECT_EQ(granted.value(), layout.alone ? 0 : 1);

  const MPI_Comm all = layout.all;
  std::vector<int> given(20000, 1);
  std::vector<int> got(given.size());
  const int* out = given.data();
  int* in = got.data();
  const std::vector<int> ones(ranks(), 1);
  std::vector<int> places(ranks());
  std::iota(places.begin(), places.end(), 0);
  const Counter network("btl_ucx_sent_frames");
  const Counter on_node("btl_shm_sent_frames");
  const Counter split("coll_hierarchy_calls");
  const Counter segments("coll_hierarchy_segments");

  OK(MPI_Barrier(all));
  OK(MPI_Gather(out, 1, MPI_INT, in, 1, MPI_INT, 0, all));
  OK(MPI_Scatter(out, 1, MPI_INT, in, 1, MPI_INT, 0, all));
  OK(MPI_Allgather(out, 1, MPI_INT, in, 1, MPI_INT, all));
  OK(MPI_Allgatherv(out, 1, MPI_INT, in, ones.data(), places.data(), MPI_INT, all));
  OK(MPI_Alltoall(out, 1, MPI_INT, in, 1, MPI_INT, all));
  OK(MPI_Scan(out, in, 1, MPI_INT, MPI_SUM, all));
  OK(MPI_Exscan(out, in, 1, MPI_INT, MPI_SUM, all));
  for (const int count : {ranks(), 20000}) {
    EXPECT_EQ(segments.value(), 0);
    OK(MPI_Bcast(in, count, MPI_INT, 1, all));
    OK(MPI_Reduce(out, in, count, MPI_INT, MPI_SUM, 0, all));
    OK(MPI_Allreduce(out, in, count, MPI_INT, MPI_SUM, all));
    OK(MPI_Reduce_scatter_block(out, in, count / ranks(), MPI_INT, MPI_SUM, all));
  }
  EXPECT_EQ(split.value(), 16);
  EXPECT_GE(segments.value(), 4 * 4);
  EXPECT_EQ(network.value() != 0, layout.leading);
  EXPECT_EQ(on_node.value(), 0);
}

/// The first values add up in pairs until a power of two is left, and then neighbours do.
double sum_in_brackets(std::vector<double> values) {
  while (values.size() > 1) {
    const std::size_t wanted = std::bit_floor(values.size() - 1);
    for (std::size_t first = 0; values.size() > wanted; ++first) {
      values[first] += values[first + 1];
      values.erase(values.begin() + static_cast<std::ptrdiff_t>(first) + 1);
    }
  }
  return values[0];
}

std::vector<double> wild_values(int seed, int count) {
  std::mt19937 random(seed);
  std::vector<double> values(count);
  for (double& value : values) {
    value = std::ldexp(static_cast<double>(random()) - 2e9, static_cast<int>(random() % 60));
  }
  return values;
}

std::vector<double> sums_by_node(const Layout& layout, int count) {
  std::map<int, std::vector<std::vector<double>>> nodes;
  for (int each = 0; each < ranks(); ++each) {
    nodes[layout.leader_of[each]].push_back(wild_values(each, count));
  }
  std::vector<double> sums;
  for (int index = 0; index < count; ++index) {
    std::vector<double> of_nodes;
    for (const auto& [leader, members] : nodes) {
      std::vector<double> on_node;
      for (const std::vector<double>& values : members) {
        on_node.push_back(values[index]);
      }
      of_nodes.push_back(sum_in_brackets(on_node));
    }
    sums.push_back(sum_in_brackets(of_nodes));
  }
  return sums;
}

void in_every_form(const std::function<void()>& check, const std::function<int()>& blocking,
                   const Starter& nonblocking, const Starter& persistent) {
  MPI_Request request = MPI_REQUEST_NULL;
  OK(blocking());
  check();
  OK(nonblocking(&request));
  OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
  check();
  OK(persistent(&request));
  OK(MPI_Start(&request));
  OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
  OK(MPI_Request_free(&request));
  check();
}

#define IN_EVERY_FORM(check, name, nonblocking_name, ...)                                 \
  in_every_form(                                                                          \
      check, [&] { return MPI_##name(__VA_ARGS__); },                                     \
      [&](MPI_Request* request) { return MPI_##nonblocking_name(__VA_ARGS__, request); }, \
      [&](MPI_Request* request) {                                                         \
        return MPI_##name##_init(__VA_ARGS__, MPI_INFO_NULL, request);                    \
      })

// It holds without coll_hierarchy too.
TEST(Brackets, GoRoundEachNodeAndThenRoundTheNodesInEveryCallAndForm) {
  for (const bool by_node : {false, true}) {
    const Layout layout(by_node);
    for (const int share : {2, 50, 800}) {
      const int count = share * ranks();
      const std::vector<double> input = wild_values(layout.me, count);
      const std::vector<double> expected = sums_by_node(layout, count);
      std::vector<double> got(count);
      const auto holds = [&](int first, int length) {
        return [&, first, length] {
          EXPECT_TRUE(std::equal(got.begin(), got.begin() + length, expected.begin() + first))
              << length << " from " << first;
          std::ranges::fill(got, 0);
        };
      };
      const int root = ranks() - 2;
      IN_EVERY_FORM(holds(0, count), Allreduce, Iallreduce, input.data(), got.data(), count,
                    MPI_DOUBLE, MPI_SUM, layout.all);
      IN_EVERY_FORM(holds(0, layout.me == root ? count : 0), Reduce, Ireduce, input.data(),
                    got.data(), count, MPI_DOUBLE, MPI_SUM, root, layout.all);
      IN_EVERY_FORM(holds(layout.me * share, share), Reduce_scatter_block, Ireduce_scatter_block,
                    input.data(), got.data(), share, MPI_DOUBLE, MPI_SUM, layout.all);
    }
  }
}

// Each rank has plain ints, or runs of ints with a gap behind each.
TEST(Hierarchy, SegmentsSuitEveryRanksType) {
  constexpr int count = 3 * 7 * 1000;
  const Layout layout(false);
  for (const int other_run : {3, 7}) {
    const int run = std::array{count, 3, other_run}[layout.me % 3];
    MPI_Datatype type = MPI_DATATYPE_NULL;
    MPI_Datatype dense = MPI_DATATYPE_NULL;
    const int stride = run == count ? run : run + 1;
    OK(MPI_Type_contiguous(run, MPI_INT, &dense));
    OK(MPI_Type_create_resized(dense, 0, stride * MPI_Aint{sizeof(int)}, &type));
    OK(MPI_Type_commit(&type));
    const auto filled = [&](int factor) {
      std::vector<int> values(std::size_t{1} * count / run * stride, -1);
      for (int index = 0; index < count; ++index) {
        values[index / run * stride + index % run] = factor * index;
      }
      return values;
    };
    const Counter segments("coll_hierarchy_segments");
    std::vector<int> values = filled(layout.me == 4 ? 1 : 0);
    OK(MPI_Bcast(values.data(), count / run, type, 4, layout.all));
    EXPECT_TRUE(values == filled(1));
    OK(MPI_Allreduce(MPI_IN_PLACE, values.data(), count / run, type, MPI_SUM, layout.all));
    EXPECT_TRUE(values == filled(ranks()));
    // Items of two sizes that cannot be cut leave each call in one piece.
    EXPECT_TRUE(other_run == 3 ? segments.value() > 8 : segments.value() == 2) << segments.value();
    OK(MPI_Type_free(&type));
    OK(MPI_Type_free(&dense));
  }
}

std::size_t most_allocated = 0;

std::size_t allocated() {
  const struct mallinfo2 heap = mallinfo2();
  return heap.uordblks + heap.hblkhd;
}

void add_and_look_at_heap(void* in, void* inout, int* count, MPI_Datatype* /*type*/) {
  most_allocated = std::max(most_allocated, allocated());
  for (int index = 0; index < *count; ++index) {
    static_cast<int*>(inout)[index] += static_cast<const int*>(in)[index];
  }
}

TEST(Hierarchy, LongReductionsNeedLittleScratch) {
  const Layout layout(false);
  MPI_Op sum = MPI_OP_NULL;
  OK(MPI_Op_create(add_and_look_at_heap, 1, &sum));
  const int share = 25000;
  const std::vector<int> input(std::size_t{1} * share * ranks(), 1);
  std::vector<int> got(input.size());
  // The first round lets the transports grow.
  for (int round = 0; round < 2; ++round) {
    const std::size_t before = most_allocated = allocated();
    OK(MPI_Reduce(input.data(), got.data(), input.size(), MPI_INT, sum, ranks() - 1, layout.all));
    OK(MPI_Reduce_scatter_block(input.data(), got.data(), share, MPI_INT, sum, layout.all));
    EXPECT_EQ(std::count(got.begin(), got.begin() + share, ranks()), share);
    EXPECT_TRUE(round == 0 || most_allocated - before < input.size() * sizeof(int) * 3 / 4)
        << most_allocated - before;
  }
  OK(MPI_Op_free(&sum));
}

void expect_mismatch(int code) {
  EXPECT_NE(error_text(code).find("matching amounts of data"), std::string::npos)
      << error_text(code);
}

// The odd rank is on the last node, and does not lead it.
TEST(Hierarchy, AMistakeInSizesReachesEveryRankWhoseResultWouldBeWrong) {
  const Layout layout(true);
  const MPI_Comm all = layout.all;
  const int odd = ranks() - 1;
  const std::vector<int> given(20000, 1);
  std::vector<int> got(given.size());
  const int* out = given.data();
  int* in = got.data();
  for (const int usual : {2, 100, 19000}) {
    SCOPED_TRACE(usual);
    const int count = layout.me == odd ? usual + 1 : usual;
    expect_mismatch(MPI_Allreduce(out, in, count, MPI_INT, MPI_SUM, all));
    const int reduced = MPI_Reduce(out, in, count, MPI_INT, MPI_SUM, 1, all);
    const int sent = MPI_Bcast(in, count, MPI_INT, odd, all);
    layout.me == 1 ? expect_mismatch(reduced) : void();
    layout.me != odd ? expect_mismatch(sent) : void();
    if (usual <= 100) {
      expect_mismatch(MPI_Allgather(out, count, MPI_INT, in, count, MPI_INT, all));
      expect_mismatch(MPI_Alltoall(out, count, MPI_INT, in, count, MPI_INT, all));
      expect_mismatch(MPI_Reduce_scatter_block(out, in, count, MPI_INT, MPI_SUM, all));
      const int gathered = MPI_Gather(out, count, MPI_INT, in, count, MPI_INT, 1, all);
      const int scattered = MPI_Scatter(out, count, MPI_INT, in, count, MPI_INT, odd, all);
      layout.me == 1 ? expect_mismatch(gathered) : void();
      layout.me != odd ? expect_mismatch(scattered) : void();
    }
    OK(MPI_Allreduce(out, in, usual, MPI_INT, MPI_SUM, all));
    EXPECT_EQ(std::count(in, in + usual, ranks()), usual);
  }
}

TEST(Hierarchy, HintsReachTheLevels) {
  const Layout layout(true);
  const auto frames_with = [&](const char* key, const char* value) {
    OK(MPI_Comm_set_info(layout.all, given({{key, value}})));
    std::array<int, 64> values{};
    const Counter network("btl_ucx_sent_frames");
    for (int call = 0; call < 10; ++call) {
      OK(MPI_Allreduce(MPI_IN_PLACE, values.data(), values.size(), MPI_INT, MPI_SUM, layout.all));
    }
    return network.value();
  };
  const auto doubling = frames_with("coll_basic_allreduce_algorithm", "doubling");
  const auto halving = frames_with("coll_basic_allreduce_algorithm", "halving");
  EXPECT_TRUE(layout.me != 0 || halving >= doubling + 8) << doubling << " and " << halving;

  const Counter split("coll_hierarchy_calls");
  frames_with("coll_basic_two_levels", "false");
  EXPECT_EQ(split.value(), 0);
}

}  // namespace
}  // namespace weft::test
