// A btl's access to a peer's memory, through the remote services. An osc may prefer messages, so
// windows would not be sure to reach these entries. Also its registrations of local memory.
#include <algorithm>
#include <cstring>
#include <numeric>

#include "checks/catalog.hpp"
#include "checks/checks.hpp"

namespace weft::selftest {
namespace {

/// Every rank exposes memory, and attaches that of one rank. A btl may decline either.
class Exposure {
 public:
  Exposure(weft_communicator* world, weft_run memory, int target) : world_(world) {
    struct Card {
      std::uint64_t address;
      std::size_t key_size;
      std::array<std::byte, 4096> key;
    };
    Card own{reinterpret_cast<std::uintptr_t>(memory.base)};
    weft_run key{};
    if (succeeded(core().remote->expose(memory, &exposure_, &key), "'expose'") == WEFT_OK) {
      own.key_size = std::min(key.size, own.key.size());
      std::memcpy(own.key.data(), key.base, own.key_size);
    }
    std::vector<Card> cards(ranks);
    succeeded(core().communicators->allgather(world, {&own, sizeof own}, cards.data()),
              "allgather");
    Card& theirs = cards[target];
    address_ = theirs.address;
    if (target != rank && theirs.key_size != 0) {
      succeeded(core().remote->attach(core().communicators->peer(world, target),
                                      {theirs.key.data(), theirs.key_size}, &access_),
                "'attach'");
    }
  }
  Exposure(const Exposure&) = delete;
  Exposure& operator=(const Exposure&) = delete;
  ~Exposure() {
    if (access_ != nullptr) {
      core().remote->detach(access_);
    }
    succeeded(core().communicators->barrier(world_), "a barrier");
    if (exposure_ != nullptr) {
      core().remote->conceal(exposure_);
    }
  }

  /// Carries out a put, a get or an atomic, and returns false if that was declined.
  bool access(auto service, const char* name, std::uint64_t offset, auto argument) const {
    weft_status answer = access_ == nullptr ? WEFT_DECLINED : WEFT_RETRY;
    Ending ending;
    while (answer == WEFT_RETRY) {
      answer = service(access_, address_ + offset, argument, &ending);
      core().progress->poll();
    }
    return succeeded(ending.await(answer, name), name) == WEFT_OK;
  }

  /// Collective.
  Numbers gather(long own) const {
    Numbers all(ranks);
    succeeded(core().communicators->allgather(world_, {&own, sizeof own}, all.data()), "allgather");
    return all;
  }

 private:
  weft_communicator* world_;
  weft_exposure* exposure_ = nullptr;
  weft_access* access_ = nullptr;
  std::uint64_t address_ = 0;
};

/// `memory` starts and ends as this rank's pattern.
void put_and_get(const Exposure& exposure, Bytes& memory, std::size_t offset, std::size_t size) {
  const Bytes own = pattern(memory.size(), rank);
  const Bytes theirs = pattern(offset + size, right());
  Bytes got(size + 1);
  if (exposure.access(core().remote->get, "'get'", offset, weft_run{got.data(), size})) {
    require(
        std::equal(&theirs[offset], theirs.data() + offset + size, got.data()) && got.back() == 0,
        "a get of {} bytes at offset {} is wrong", size, offset);
  }
  Bytes sent = pattern(size, 100 + rank);
  const bool has_put = exposure.access(core().remote->put, "'put'", offset, run_of(sent));
  std::ranges::fill(sent, 0);
  Bytes wanted = own;
  if (exposure.gather(has_put ? 1 : 0)[left()] != 0) {
    std::ranges::copy(pattern(size, 100 + left()), &wanted[offset]);
  }
  require(memory == wanted, "a put of {} bytes at offset {} is wrong", size, offset);
  std::ranges::copy(own, memory.begin());
  exposure.gather(0);
}

/// Works on the second of three cells, and follows it with plain arithmetic.
template <class Cell>
void update_alone(weft_communicator* world) {
  constexpr Cell untouched = 0x5A5A'5A5A;
  constexpr Cell high = Cell{1} << (8 * sizeof(Cell) - 1);
  alignas(8) std::array<Cell, 3> cells{untouched, 7, untouched};
  const Exposure exposure(world, run_of(cells), right());
  Cell model = 7;
  const auto update = [&](weft_atomic_operation operation, Cell operand, Cell compare, Cell after) {
    std::array<Cell, 2> result{0, untouched};
    const weft_atomic atomic{operation, sizeof(Cell), operand, compare, result.data()};
    if (exposure.access(core().remote->atomic, "'atomic'", sizeof(Cell), &atomic)) {
      require(result[0] == model, "an 'atomic' of {} bytes found {:#x} where {:#x} was due",
              sizeof(Cell), result[0], model);
      require(result[1] == untouched, "an 'atomic' of {} bytes wrote a longer result",
              sizeof(Cell));
      model = after;
    }
  };
  update(WEFT_ATOMIC_ADD, high, 0, model + high);
  update(WEFT_ATOMIC_ADD, high + 1, 0, model + high + 1);
  update(WEFT_ATOMIC_SWAP, high + 3, 0, high + 3);
  update(WEFT_ATOMIC_COMPARE_SWAP, 11, model ^ high, model);
  update(WEFT_ATOMIC_COMPARE_SWAP, high + 13, model, high + 13);
  update(WEFT_ATOMIC_ADD, 0, 0, model);
  const auto wanted = static_cast<Cell>(exposure.gather(static_cast<long>(model))[left()]);
  require(cells == std::array{untouched, wanted, untouched},
          "the memory is wrong after each 'atomic' of {} bytes", sizeof(Cell));
}

void add_together(weft_communicator* world) {
  std::array<long, 1> cell{};
  const Exposure exposure(world, run_of(cell), 0);
  long added = 0;
  long before = 0;
  const weft_atomic add{WEFT_ATOMIC_ADD, sizeof(long), 1, 0, &before};
  for (int round = 0; round < 300; ++round) {
    added += exposure.access(core().remote->atomic, "'atomic'", 0, &add) ? 1 : 0;
  }
  const Numbers all = exposure.gather(added);
  const long sum = std::accumulate(all.begin(), all.end(), 0L);
  require(rank != 0 || cell[0] == sum, "{} calls of 'atomic' add up to {}", sum, cell[0]);
}

/// Borrows as a btl would, since this one may do so only on some hardware.
void borrow_registrations(std::span<unsigned char> lasting) {
  const weft_transport_services& transport = *core().transport;
  const auto* btl = static_cast<const weft_btl*>(subject_component()->table);
  Bytes passing(lasting.size());
  require(transport.borrow_registration(btl, run_of(passing), 1) == nullptr,
          "memory from malloc has a registration that is kept");
  const std::span part = lasting.subspan(100, lasting.size() / 2);
  for (const int written : {0, 1}) {
    const weft_registration* first = transport.borrow_registration(btl, run_of(part), written);
    const weft_registration* again = transport.borrow_registration(btl, run_of(part), written);
    require(first == again, "a registration is not reused");
    if (first != nullptr) {
      const auto* start = static_cast<unsigned char*>(first->memory.base);
      require(start <= part.data() && part.data() + part.size() <= start + first->memory.size,
              "a registration does not cover its memory");
    }
    transport.return_registration(first);
    transport.return_registration(again);
  }
}

}  // namespace

/// New memory tends to get the address of the old, so a stale registration would show old bytes.
void check_registrations() {
  constexpr int size = 300'000;
  for (int round = 0; round < 3; ++round) {
    unsigned char* memory = nullptr;
    MPI_Alloc_mem(MPI_Aint{2} * size, MPI_INFO_NULL, &memory);
    const std::span sent(memory, size);
    const std::span got(memory + size, size);
    inside(MPI_COMM_WORLD, [&](weft_communicator* /*world*/) { borrow_registrations(sent); });
    for (int seed = 10 * round; seed < 10 * round + 3; ++seed) {
      std::ranges::copy(pattern(size, seed + rank), sent.begin());
      MPI_Sendrecv(sent.data(), size, MPI_BYTE, right(), 0, got.data(), size, MPI_BYTE, left(), 0,
                   MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      require(std::ranges::equal(got, pattern(size, seed + left())),
              "a message is wrong when its memory from MPI_Alloc_mem is used again");
    }
    MPI_Free_mem(memory);
  }
}

void check_remote_access() {
  inside(MPI_COMM_WORLD, [](weft_communicator* world) {
    constexpr std::size_t largest = 1 << 20;
    Bytes memory = pattern(largest + 64, rank);
    const Exposure exposure(world, run_of(memory), right());
    for (const std::size_t size : {std::size_t{1}, 8UL, 1001UL, 70'001UL, largest}) {
      for (const std::size_t offset : {std::size_t{0}, 13UL, memory.size() - size}) {
        put_and_get(exposure, memory, offset, size);
      }
    }
  });
}

void check_remote_atomics() {
  inside(MPI_COMM_WORLD, [](weft_communicator* world) {
    update_alone<std::uint32_t>(world);
    update_alone<std::uint64_t>(world);
    add_together(world);
  });
}

}  // namespace weft::selftest
