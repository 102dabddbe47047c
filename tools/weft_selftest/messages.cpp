// What a btl promises: the same bytes, in order, under pressure, and to a rank that sleeps.
#include <algorithm>
#include <array>
#include <chrono>
#include <set>
#include <thread>
#include <vector>

#include "checks.hpp"

namespace weft::selftest {
namespace {

constexpr int largest_message = 4 << 20;
constexpr int guard = 64;

/// The transports' limits are among the values of their parameters.
std::set<int> likely_limits() {
  std::set<int> limits;
  for (int size = 2048; size <= largest_message / 2; size *= 2) {
    limits.insert(size);
  }
  int count = 0;
  MPI_T_init_thread(MPI_THREAD_SINGLE, &count);
  MPI_T_cvar_get_num(&count);
  for (int index = 0; index < count; ++index) {
    std::array<char, 5> prefix{};
    int length = prefix.size();
    MPI_Datatype type = MPI_DATATYPE_NULL;
    MPI_T_cvar_get_info(index, prefix.data(), &length, nullptr, &type, nullptr, nullptr, nullptr,
                        nullptr, nullptr);
    if (std::string_view(prefix.data()) != "btl_" || type == MPI_CHAR) {
      continue;
    }
    MPI_T_cvar_handle handle = MPI_T_CVAR_HANDLE_NULL;
    int narrow = 0;
    MPI_Count wide = 0;
    MPI_T_cvar_handle_alloc(index, nullptr, &handle, &length);
    MPI_T_cvar_read(handle, type == MPI_INT ? static_cast<void*>(&narrow) : &wide);
    MPI_T_cvar_handle_free(&handle);
    if (narrow + wide > 1000 && narrow + wide <= largest_message / 2) {
      limits.insert(static_cast<int>(narrow + wide));
    }
  }
  MPI_T_finalize();
  return limits;
}

/// Passes bytes round the ring, and looks at every one that comes and at those beside them.
class Ring {
 public:
  Ring() : source_(largest_message), room_(largest_message) {
    for (int index = 0; index < largest_message; ++index) {
      source_[index] = static_cast<unsigned char>(index * 7 + index / 251);
    }
  }

  void pass(int size, int from, int to) {
    constexpr unsigned char unwritten = 0xEE;
    unsigned char* const target = &room_[guard + to];
    std::fill(target - guard, target + size + guard, unwritten);
    MPI_Sendrecv(&source_[from], size, MPI_BYTE, right(), 0, target, size, MPI_BYTE, left(), 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (!std::equal(target, target + size, &source_[from])) {
      require(false, "byte {} of a message of {} is wrong",
              std::mismatch(target, target + size, &source_[from]).first - target, size);
    }
    require(std::count(target - guard, target, unwritten) +
                    std::count(target + size, target + size + guard, unwritten) ==
                2 * guard,
            "a message of {} bytes was written beyond its buffer", size);
  }

 private:
  std::vector<unsigned char> source_;
  std::vector<unsigned char> room_;
};

/// Every element of message n holds n. `before_receiving` runs once all are on their way.
template <class Pause>
void stream(int count, int (*length_of)(int), Pause before_receiving) {
  std::vector<std::vector<int>> sent;
  std::vector<MPI_Request> requests(count);
  for (int index = 0; index < count; ++index) {
    sent.emplace_back(length_of(index), index);
    MPI_Isend(sent.back().data(), length_of(index), MPI_INT, right(), 0, MPI_COMM_WORLD,
              &requests[index]);
  }
  before_receiving();
  std::vector<int> got(1 << 16);
  for (int index = 0; index < count; ++index) {
    MPI_Recv(got.data(), static_cast<int>(got.size()), MPI_INT, left(), 0, MPI_COMM_WORLD,
             MPI_STATUS_IGNORE);
    require(got[0] == index, "message {} came where {} was due", got[0], index);
    require(got[length_of(index) - 1] == index, "the end of message {} is wrong", index);
  }
  MPI_Waitall(count, requests.data(), MPI_STATUSES_IGNORE);
}

}  // namespace

void check_sizes() {
  Ring ring;
  for (int size = 0; size <= 1100; ++size) {
    ring.pass(size, size % 8, 0);
  }
  for (const int limit : likely_limits()) {
    for (const int step : {-33, -25, -24, -23, -1, 0, 1}) {
      ring.pass(limit + step, 0, 0);
    }
  }
}

void check_alignments() {
  Ring ring;
  for (const int size : {1, 7, 33, 255, 1025, 70'001}) {
    for (int offset = 0; offset < 64; ++offset) {
      ring.pass(size, offset * 5 % 64, offset);
    }
  }
}

void check_order() {
  stream(
      3000, [](int index) { return index % 50 == 49 ? 20'000 : 1 + index * 37 % 300; }, [] {});
}

void check_back_pressure() {
  stream(
      20'000, [](int) { return 250; },
      [] {
        std::this_thread::sleep_for(std::chrono::milliseconds(100 * (rank % 2)));
        MPI_Sendrecv(nullptr, 0, MPI_BYTE, right(), 1, nullptr, 0, MPI_BYTE, left(), 1,
                     MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      });
}

/// The ranks of this check sleep at once, and nothing but a message wakes them.
void check_wake_up() {
  for (int round = 0; round < 300 * ranks; ++round) {
    int token = round;
    if (round % ranks == rank) {
      std::this_thread::sleep_for(std::chrono::microseconds(round * 13 % 200));
      MPI_Send(&token, 1, MPI_INT, right(), 0, MPI_COMM_WORLD);
    } else if (round % ranks == left()) {
      MPI_Recv(&token, 1, MPI_INT, left(), 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      require(token == round, "token {} came where {} was due", token, round);
    }
  }
}

}  // namespace weft::selftest
