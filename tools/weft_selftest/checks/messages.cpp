// What a btl promises: the same bytes, in order, under pressure, and to a rank that sleeps.
#include <algorithm>
#include <array>
#include <chrono>
#include <set>
#include <thread>
#include <vector>

#include "checks/catalog.hpp"
#include "checks/checks.hpp"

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
  Bytes source_ = pattern(largest_message, 0);
  Bytes room_ = Bytes(largest_message);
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

/// Sends `pieces` of `length` bytes, `send_gap` apart, into as many that are `receive_gap` apart.
void pass_pieces(int pieces, int length, int send_gap, int receive_gap) {
  const Bytes source = pattern(std::size_t{1} * pieces * (length + send_gap), length);
  Bytes got(std::size_t{1} * pieces * (length + receive_gap));
  Bytes wanted = got;
  for (std::size_t piece = 0; piece < std::size_t{1} * pieces; ++piece) {
    std::copy_n(&source[piece * (length + send_gap)], length,
                &wanted[piece * (length + receive_gap)]);
  }
  MPI_Datatype sent = committed_vector(pieces, length, length + send_gap, MPI_BYTE);
  MPI_Datatype received = committed_vector(pieces, length, length + receive_gap, MPI_BYTE);
  MPI_Sendrecv(source.data(), 1, sent, right(), 0, got.data(), 1, received, left(), 0,
               MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  require(got == wanted, "a message of {} pieces of {} bytes is wrong", pieces, length);
  MPI_Type_free(&sent);
  MPI_Type_free(&received);
}

void pass_too_much(int size) {
  const Bytes source = pattern(size, 0);
  Bytes got(size);
  MPI_Request send = MPI_REQUEST_NULL;
  MPI_Isend(source.data(), size, MPI_BYTE, right(), 0, MPI_COMM_WORLD, &send);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  require_error(
      MPI_Recv(got.data(), size / 2, MPI_BYTE, left(), 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE),
      MPI_ERR_TRUNCATE, "a receive of half a message");
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL);
  MPI_Wait(&send, MPI_STATUS_IGNORE);
  require(std::all_of(&got[size / 2], &got[size - 1], [](int byte) { return byte == 0; }),
          "a message of {} bytes was written beyond a buffer of half as many", size);
}

/// Rank 0 sends to rank 1, and then calls no MPI until rank 1 signals that round `finished` is
/// over.
void send_and_leave(int finished, int messages, int size, int stride) {
  std::atomic<int>& step = ledger->signals.step;
  Bytes bytes(std::size_t{1} * size * stride + 1);
  MPI_Datatype type = committed_vector(size, 1, stride, MPI_BYTE);
  if (rank == 0) {
    for (int index = 0; index < messages; ++index) {
      MPI_Send(bytes.data(), 1, type, 1, 0, MPI_COMM_WORLD);
    }
    require(wait_outside([&] { return step == finished; }),
            "a send of {} bytes was complete, but its frame did not arrive while the sender was "
            "outside MPI; a btl that keeps a frame back must call 'hold_endpoint'",
            size);
  } else {
    // A late receiver lets the transport fill up.
    std::this_thread::sleep_for(std::chrono::milliseconds(messages > 1 ? 20 : 1));
    for (int index = 0; index < messages; ++index) {
      MPI_Recv(bytes.data(), 1, type, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    step = finished;
  }
  MPI_Type_free(&type);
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

/// Short pieces are packed into frames, and long ones are offered as they lie.
void check_layouts() {
  for (const auto& [pieces, length] : {std::pair{3, 5}, {100, 9}, {30'000, 11}, {40, 9001}}) {
    pass_pieces(pieces, length, 3, 0);
    pass_pieces(pieces, length, 0, 8);
    pass_pieces(pieces, length, 64, 1);
  }
  for (const int size : {100, 20'000, 1 << 20}) {
    pass_too_much(size);
  }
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

/// The ranks of this check sleep at once, and nothing but the btl wakes them.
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
  // Rank 0 fills the transport, and hears nothing from rank 1 that would wake it.
  Bytes bytes(1000);
  std::this_thread::sleep_for(std::chrono::milliseconds(rank == 1 ? 100 : 0));
  for (int index = 0; index < 10'000 && rank < 2; ++index) {
    rank == 0 ? MPI_Send(bytes.data(), 1000, MPI_BYTE, 1, 1, MPI_COMM_WORLD)
              : MPI_Recv(bytes.data(), 1000, MPI_BYTE, 0, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
}

/// The first message is also the first use of its connection.
void check_delivery() {
  if (rank > 1) {
    return;
  }
  int round = 0;
  for (const int size : {8, 0, 100, 1000, 8000, 60'000, 1 << 20}) {
    send_and_leave(++round, 1, size, 1);
    send_and_leave(++round, 1, size, 2);
    send_and_leave(++round, std::min(3000, (8 << 20) / (size + 1)), size, 1);
  }
}

}  // namespace weft::selftest
