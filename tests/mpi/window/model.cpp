// Random operations, datatypes and kinds of epoch, against a sequential model. Every rank draws the
// whole script and applies it to its model of all the memory, and issues the steps that are its
// own.
#include <algorithm>
#include <array>
#include <deque>
#include <functional>
#include <numeric>
#include <random>

#include "test_window.hpp"

namespace weft::test {
namespace {

using Cell = unsigned;
using Cells = std::vector<Cell>;

/// Where the cells of a buffer lie, worked out apart from the datatype that says the same.
struct Shape {
  enum Kind { plain, strided, backwards, spread, shuffled, kinds };

  Kind kind;
  int block;
  int first = 0;  ///< The cell that the buffer's address points to.
  std::vector<int> cells;
  std::vector<int> block_starts;

  /// It needs at most twice `blocks * block_length` cells.
  Shape(Kind chosen, int blocks, int block_length, std::minstd_rand& random)
      : kind(chosen), block(block_length), block_starts(blocks) {
    for (int index = 0; index < blocks; ++index) {
      block_starts[index] = index * (kind == plain ? block : block + 1);
    }
    if (kind == backwards) {
      std::reverse(block_starts.begin(), block_starts.end());
      first = block_starts.front();
    } else if (kind == shuffled) {
      std::shuffle(block_starts.begin(), block_starts.end(), random);
    }
    for (int index = 0; index < blocks * block; ++index) {
      cells.push_back(block_starts[index / block] + index % block);
    }
  }

  int count() const {
    return kind == plain ? cells.size() : kind == spread ? block_starts.size() : 1;
  }

  /// `count()` items of this type.
  int make_type(MPI_Datatype* type) const {
    const int blocks = block_starts.size();
    if (kind == plain) {
      return MPI_Type_dup(MPI_UNSIGNED, type);
    }
    if (kind == spread) {
      const Committed one(MPI_Type_contiguous, block, MPI_UNSIGNED);
      return MPI_Type_create_resized(one, 0, (block + 1) * sizeof(Cell), type);
    }
    if (kind == shuffled) {
      return MPI_Type_create_indexed_block(blocks, block, block_starts.data(), MPI_UNSIGNED, type);
    }
    return MPI_Type_vector(blocks, block, kind == strided ? block + 1 : -block - 1, MPI_UNSIGNED,
                           type);
  }
};

struct Reduction {
  MPI_Op handle;
  Cell (*apply)(Cell operand, Cell target);
};

/// The first four commute.
const std::array<Reduction, 6> reductions{{{MPI_SUM, [](Cell a, Cell b) { return a + b; }},
                                           {MPI_PROD, [](Cell a, Cell b) { return (a * b); }},
                                           {MPI_BXOR, [](Cell a, Cell b) { return a ^ b; }},
                                           {MPI_MAX, [](Cell a, Cell b) { return std::max(a, b); }},
                                           {MPI_REPLACE, [](Cell a, Cell /*b*/) { return a; }},
                                           {MPI_NO_OP, [](Cell /*a*/, Cell b) { return b; }}}};

class Script {
 public:
  Script(Flavor flavor, unsigned seed, int largest_zone, const Hints& hints = {})
      : random_(seed),
        zone_size_(largest_zone),
        window_(flavor, zones * zone_size_ * sizeof(Cell), hints),
        model_(ranks(), Cells(zones * zone_size_)) {}

  void play(int epochs) {
    for (int epoch = 0; epoch < epochs; ++epoch) {
      mode_ = static_cast<Mode>(below(5));
      open();
      for (int zone = 0; zone < ranks() * zones; ++zone) {
        play_zone(zone / zones, zone % zones * zone_size_);
      }
      close();
      window_.settle();
      for (const Step& step : own_steps_) {
        ASSERT_TRUE(step.result == step.expected) << "epoch " << epoch;
      }
      own_steps_.clear();
      const Cells& own = model_[rank()];
      ASSERT_TRUE(std::equal(own.begin(), own.end(), window_.own<Cell>())) << "epoch " << epoch;
      window_.settle();
    }
  }

 private:
  static constexpr int zones = 3;
  /// From `lock_all` on they are passive.
  enum class Mode { fence, post_and_start, lock_all, shared_locks, exclusive_locks };
  enum class Call { put, get, accumulate, get_accumulate };

  struct Step {
    Call call;
    Reduction reduction;
    int target;
    int start;
    Shape remote;
    Shape local;
    Cells operand;
    Cells result;
    Cells expected;
  };

  int below(int limit) { return static_cast<int>(random_() % limit); }

  void open() {
    if (mode_ == Mode::fence) {
      OK(MPI_Win_fence(MPI_MODE_NOPRECEDE, window_));
    } else if (mode_ == Mode::lock_all) {
      OK(MPI_Win_lock_all(below(2) * MPI_MODE_NOCHECK, window_));
    } else if (mode_ == Mode::post_and_start) {
      MPI_Group all = MPI_GROUP_NULL;
      OK(MPI_Win_get_group(window_, &all));
      OK(MPI_Win_post(all, 0, window_));
      OK(MPI_Win_start(all, 0, window_));
      OK(MPI_Group_free(&all));
    }
  }

  void close() {
    OK(MPI_Waitall(requests_.size(), requests_.data(), MPI_STATUSES_IGNORE));
    requests_.clear();
    if (mode_ == Mode::fence) {
      OK(MPI_Win_fence(MPI_MODE_NOSUCCEED, window_));
    } else if (mode_ == Mode::lock_all) {
      OK(MPI_Win_unlock_all(window_));
    } else if (mode_ == Mode::post_and_start) {
      OK(MPI_Win_complete(window_));
      OK(MPI_Win_wait(window_));
    }
  }

  /// Only what the standard gives a single outcome: many origins whose updates commute, one origin
  /// whose updates are ordered, or puts and gets that a flush or an unlock keeps apart.
  void play_zone(int target, int start) {
    const int origin = below(ranks());
    const int use = below(3);
    const Reduction& common = reductions[below(4)];
    const int steps = use == 2 && mode_ < Mode::lock_all ? 1 : 1 + below(4);
    for (int step = 0; step < steps; ++step) {
      if (use == 0) {
        play_step(below(ranks()), Call::accumulate, common, target, start);
      } else if (use == 1) {
        const bool fetching = below(2) == 0;
        play_step(origin, fetching ? Call::get_accumulate : Call::accumulate,
                  reductions[below(fetching ? 6 : 5)], target, start);
      } else {
        const bool putting = below(2) == 0;
        play_step(origin, putting ? Call::put : Call::get, reductions[putting ? 4 : 5], target,
                  start);
        if (mode_ == Mode::lock_all && origin == rank()) {
          OK(MPI_Win_flush(target, window_));
        }
      }
    }
  }

  void play_step(int origin, Call call, const Reduction& reduction, int target, int zone_start) {
    const int most = std::max(1, (zone_size_ / 2) >> below(10));
    const int block = 1 + below(std::min(most, 9));
    const int blocks = 1 + below(most / block);
    const auto shape = [&] {
      const auto kind = static_cast<Shape::Kind>(below(2) * below(Shape::kinds));
      return Shape(kind, blocks, block, random_);
    };
    const int span = 2 * blocks * block;
    const int start = zone_start + below(zone_size_ - span + 1);
    Step step{call, reduction, target, start, shape(), shape(), Cells(span), Cells(span, 7)};
    std::iota(step.operand.begin(), step.operand.end(), random_());
    step.expected = step.result;
    for (int index = 0; index < blocks * block; ++index) {
      Cell& cell = model_[target][start + step.remote.cells[index]];
      if (call == Call::get || call == Call::get_accumulate) {
        step.expected[step.local.cells[index]] = cell;
      }
      cell = reduction.apply(step.operand[step.local.cells[index]], cell);
    }
    const bool with_request = below(2) == 0 && mode_ >= Mode::lock_all;
    if (origin != rank()) {
      return;
    }
    const bool locking = mode_ > Mode::lock_all;
    if (locking) {
      OK(MPI_Win_lock(mode_ == Mode::shared_locks ? MPI_LOCK_SHARED : MPI_LOCK_EXCLUSIVE, target, 0,
                      window_));
    }
    OK(issue(own_steps_.emplace_back(std::move(step)),
             with_request ? &requests_.emplace_back() : nullptr));
    if (locking) {
      OK(MPI_Win_unlock(target, window_));
    }
  }

  int issue(Step& step, MPI_Request* request) const {
    const Committed local(std::mem_fn(&Shape::make_type), &step.local);
    const Committed remote(std::mem_fn(&Shape::make_type), &step.remote);
    const MPI_Aint at = window_.at(step.target, (step.start + step.remote.first) * sizeof(Cell));
    Cell* operand = &step.operand[step.local.first];
    Cell* result = &step.result[step.local.first];
    const int count = step.local.count();
    const MPI_Datatype type = local;
    const MPI_Datatype target_type = remote;
    const MPI_Win window = window_;
    const auto either = [&](auto plain, auto requesting, auto... arguments) {
      return request == nullptr ? plain(arguments..., window)
                                : requesting(arguments..., window, request);
    };
    switch (step.call) {
      case Call::put:
        return either(MPI_Put, MPI_Rput, operand, count, type, step.target, at, step.remote.count(),
                      target_type);
      case Call::get:
        return either(MPI_Get, MPI_Rget, result, count, type, step.target, at, step.remote.count(),
                      target_type);
      case Call::accumulate:
        return either(MPI_Accumulate, MPI_Raccumulate, operand, count, type, step.target, at,
                      step.remote.count(), target_type, step.reduction.handle);
      default:
        return either(MPI_Get_accumulate, MPI_Rget_accumulate, operand, count, type, result, count,
                      type, step.target, at, step.remote.count(), target_type,
                      step.reduction.handle);
    }
  }

  std::minstd_rand random_;
  int zone_size_;
  TestWindow window_;
  std::vector<Cells> model_;
  Mode mode_ = Mode::fence;
  std::deque<Step> own_steps_;
  std::vector<MPI_Request> requests_;
};

ON_EVERY_FLAVOR(Model);

TEST_P(Model, AgreesOnShortOperations) {
  Script(GetParam(), 1 + static_cast<int>(GetParam()), 600).play(40 / ranks());
}

TEST_P(Model, AgreesOnOperationsOfSeveralMessages) {
  Script(GetParam(), 11 + static_cast<int>(GetParam()), 40'000).play(4 / ranks() + 1);
}

TEST_P(Model, AgreesWhenFineGrainedUpdatesAreHinted) {
  Script(GetParam(), 21, 64, {{{"mpi_accumulate_granularity", "4"}}}).play(10);
}

ON_EVERY_FLAVOR(ModelAtScale);

TEST_P(ModelAtScale, AgreesOverManySeeds) {
  for (unsigned seed = 100; seed < 110; ++seed) {
    SCOPED_TRACE(seed);
    Script(GetParam(), seed, seed % 5 == 0 ? 100'000 : 3000).play(seed % 5 == 0 ? 10 : 60);
  }
}

}  // namespace
}  // namespace weft::test
