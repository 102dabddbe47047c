// What osc components promise, on every flavour of window.
#include <algorithm>
#include <functional>
#include <thread>
#include <vector>

#include "checks/catalog.hpp"
#include "checks/checks.hpp"

namespace weft::selftest {
namespace {

enum class Flavour { allocated, created, dynamic };

/// A window of zeros.
class Window {
 public:
  Window(Flavour flavour, int count) : flavour_(flavour), own_(count), starts_(ranks) {
    const MPI_Aint size = count * static_cast<MPI_Aint>(sizeof(long));
    memory = own_.data();
    if (flavour == Flavour::allocated) {
      MPI_Win_allocate(size, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &memory, &handle);
    } else if (flavour == Flavour::created) {
      MPI_Win_create(memory, size, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &handle);
    } else {
      MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &handle);
      MPI_Win_attach(handle, memory, size);
      MPI_Get_address(memory, &starts_[rank]);
    }
    std::fill_n(memory, count, 0);
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_AINT, starts_.data(), 1, MPI_AINT, MPI_COMM_WORLD);
  }
  Window(const Window&) = delete;
  Window& operator=(const Window&) = delete;
  ~Window() {
    MPI_Barrier(MPI_COMM_WORLD);
    if (flavour_ == Flavour::dynamic) {
      MPI_Win_detach(handle, memory);
    }
    MPI_Win_free(&handle);
  }

  /// The displacement of one of a rank's numbers.
  MPI_Aint at(int owner, int index = 0) const {
    return starts_[owner] + index * static_cast<MPI_Aint>(sizeof(long));
  }

  /// Within a lock of all ranks: makes everybody's operations visible.
  void settle() const {
    MPI_Win_flush_local_all(handle);
    MPI_Win_flush_all(handle);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_sync(handle);
  }

  MPI_Win handle = MPI_WIN_NULL;
  long* memory = nullptr;

 private:
  Flavour flavour_;
  Numbers own_;
  std::vector<MPI_Aint> starts_;
};

constexpr std::array all_flavours{Flavour::allocated, Flavour::created, Flavour::dynamic};

/// Runs `use` inside a lock of all ranks.
void with_each_window(int count, void (*use)(const Window&)) {
  for (const Flavour flavour : all_flavours) {
    const Window window(flavour, count);
    MPI_Win_lock_all(0, window.handle);
    use(window);
    MPI_Win_unlock_all(window.handle);
  }
}

constexpr int largest_transfer = 1 << 18;

void transfer_adjacent(const Window& window) {
  for (int count = 1; count <= largest_transfer; count *= 4) {
    const Numbers sent = counting(count, count + rank);
    MPI_Put(sent.data(), count, MPI_LONG, right(), window.at(right()), count, MPI_LONG,
            window.handle);
    window.settle();
    require(Numbers(window.memory, window.memory + count) == counting(count, count + left()) &&
                window.memory[count] == 0,
            "a put of {} numbers is wrong", count);
    Numbers back(count);
    MPI_Get(back.data(), count, MPI_LONG, right(), window.at(right()), count, MPI_LONG,
            window.handle);
    window.settle();
    require(back == sent, "a get of {} numbers is wrong", count);
  }
}

/// Each buffer is reused as soon as its request is complete.
void transfer_with_gaps(const Window& window) {
  for (const int count : {2, 5000}) {
    MPI_Datatype alternate = committed_vector(count, 1, 2, MPI_LONG);
    Numbers numbers = counting(count, rank);
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Rput(numbers.data(), count, MPI_LONG, right(), window.at(right()), 1, alternate,
             window.handle, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    std::ranges::fill(numbers, 10);
    window.settle();
    MPI_Raccumulate(numbers.data(), count, MPI_LONG, right(), window.at(right()), 1, alternate,
                    MPI_SUM, window.handle, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    std::ranges::fill(numbers, -1);
    window.settle();
    for (long index = 0; index < count; ++index) {
      require(window.memory[2 * index] == left() + index + 10 && window.memory[2 * index + 1] == 0,
              "a put and an accumulate of {} numbers with gaps are wrong", count);
    }
    MPI_Rget(numbers.data(), count, MPI_LONG, right(), window.at(right()), 1, alternate,
             window.handle, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    require(numbers == counting(count, rank + 10), "a get of {} numbers with gaps is wrong", count);
    window.settle();
    MPI_Type_free(&alternate);
  }
}

constexpr int contended_length = 200;

/// Single fetches and vector accumulates meet on one cell, so any two that overlap lose a count.
void add_to_one_cell(const Window& window) {
  constexpr int rounds = 300;
  const Numbers ones(contended_length, 1);
  Numbers tickets(rounds);
  for (long& ticket : tickets) {
    MPI_Fetch_and_op(ones.data(), &ticket, MPI_LONG, 0, window.at(0), MPI_SUM, window.handle);
    // With a request, it is the osc that carries it out, even if it has given views.
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Raccumulate(ones.data(), contended_length, MPI_LONG, 0, window.at(0), contended_length,
                    MPI_LONG, MPI_SUM, window.handle, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Win_flush(0, window.handle);
  }
  window.settle();
  require(std::ranges::adjacent_find(tickets, std::greater_equal()) == tickets.end(),
          "fetched values do not rise");
  require(rank != 0 || (window.memory[0] == 2L * rounds * ranks &&
                        window.memory[contended_length - 1] == 1L * rounds * ranks),
          "{} updates of one cell add up to {}", 2 * rounds * ranks, window.memory[0]);
}

void swap_on_one_cell(const Window& window) {
  const long own = rank + 1;
  const long zero = 0;
  long before = -1;
  MPI_Compare_and_swap(&own, &zero, &before, MPI_LONG, 0, window.at(0), window.handle);
  window.settle();
  long winner = -1;
  MPI_Fetch_and_op(nullptr, &winner, MPI_LONG, 0, window.at(0), MPI_NO_OP, window.handle);
  window.settle();
  require(winner >= 1 && winner <= ranks && before == (winner == own ? 0 : winner),
          "a compare-and-swap found {} in a cell that ends as {}", before, winner);
}

void exchange_between_fences(const Window& window) {
  MPI_Win_fence(0, window.handle);
  for (long round = 1; round <= 20; ++round) {
    const long sent = round * ranks + rank;
    MPI_Put(&sent, 1, MPI_LONG, right(), window.at(right(), 1), 1, MPI_LONG, window.handle);
    MPI_Win_fence(0, window.handle);
    require(window.memory[1] == round * ranks + left(), "a put had not arrived after a fence");
    MPI_Win_fence(round == 20 ? MPI_MODE_NOSUCCEED : 0, window.handle);
  }
}

void exchange_between_post_and_wait(const Window& window) {
  MPI_Group all = MPI_GROUP_NULL;
  MPI_Win_get_group(window.handle, &all);
  for (long round = 1; round <= 20; ++round) {
    const long sent = -round * ranks - rank;
    MPI_Win_post(all, 0, window.handle);
    MPI_Win_start(all, 0, window.handle);
    MPI_Put(&sent, 1, MPI_LONG, right(), window.at(right(), 1), 1, MPI_LONG, window.handle);
    MPI_Win_complete(window.handle);
    MPI_Win_wait(window.handle);
    require(window.memory[1] == -round * ranks - left(), "a put had not arrived after a wait");
  }
  MPI_Group_free(&all);
  MPI_Barrier(MPI_COMM_WORLD);
}

/// Rank 0 keeps its number odd for as long as it holds its lock.
void read_under_lock_of_all(const Window& window) {
  long number = 1;
  if (rank == 0) {
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window.handle);
    window.memory[1] = 1;
    MPI_Win_sync(window.handle);
  }
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 0) {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    window.memory[1] = 2;
    MPI_Win_unlock(0, window.handle);
  }
  MPI_Win_lock_all(0, window.handle);
  MPI_Get(&number, 1, MPI_LONG, 0, window.at(0, 1), 1, MPI_LONG, window.handle);
  MPI_Win_unlock_all(window.handle);
  require(number == 2, "a lock of all ranks did not wait for an exclusive one");
}

/// Nothing but the lock keeps a get and its put together.
void count_under_lock(const Window& window) {
  constexpr long rounds = 50;
  const auto fetch = [&] {
    long count = -1;
    MPI_Get(&count, 1, MPI_LONG, 0, window.at(0), 1, MPI_LONG, window.handle);
    MPI_Win_flush_local(0, window.handle);
    return count;
  };
  for (long round = 0; round < rounds; ++round) {
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window.handle);
    const long next = fetch() + 1;
    require(next > 0, "a get had not arrived after a local flush");
    std::this_thread::sleep_for(std::chrono::microseconds(100));
    MPI_Put(&next, 1, MPI_LONG, 0, window.at(0), 1, MPI_LONG, window.handle);
    MPI_Win_unlock(0, window.handle);
  }
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, window.handle);
  // All ranks hold the shared lock at once.
  MPI_Barrier(MPI_COMM_WORLD);
  const long count = fetch();
  require(count == rounds * ranks, "{} increments under an exclusive lock add up to {}",
          rounds * ranks, count);
  MPI_Win_unlock(0, window.handle);
}

}  // namespace

void check_puts_and_gets() {
  with_each_window(largest_transfer + 1, transfer_adjacent);
  with_each_window(largest_transfer, transfer_with_gaps);
}

void check_atomicity() {
  with_each_window(contended_length, add_to_one_cell);
  with_each_window(1, swap_on_one_cell);
}

void check_epochs() {
  for (const Flavour flavour : all_flavours) {
    const Window window(flavour, 2);
    exchange_between_fences(window);
    exchange_between_post_and_wait(window);
    count_under_lock(window);
    read_under_lock_of_all(window);
  }
}

}  // namespace weft::selftest
