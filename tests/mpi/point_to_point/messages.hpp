// Messages whose bytes tell who sent them, and the neighbours in a ring of all ranks.
#pragma once

#include <array>
#include <vector>

#include "support/world.hpp"

namespace weft::test {

using Bytes = std::vector<unsigned char>;

/// One on each side of every change of protocol.
inline constexpr std::array message_sizes{0, 1, 40, 1000, 5000, 40'000, 300'000};

inline Bytes pattern(std::size_t size, int seed) {
  Bytes bytes(size);
  unsigned char* byte = bytes.data();
  for (std::size_t index = 0; index < size; ++index) {
    byte[index] = static_cast<unsigned char>(index * 7 + index / 251 + seed);
  }
  return bytes;
}

inline int right() {
  return (rank() + 1) % ranks();
}

inline int left() {
  return (rank() + ranks() - 1) % ranks();
}

inline int count_of(const MPI_Status& status, MPI_Datatype type = MPI_BYTE) {
  int count = -1;
  OK(MPI_Get_count(&status, type, &count));
  return count;
}

/// Passes `size` bytes round the ring, and checks what comes.
inline void pass_round(int size, int tag = 0) {
  const Bytes sent = pattern(size, rank() + tag);
  Bytes got(size);
  OK(MPI_Sendrecv(sent.data(), size, MPI_BYTE, right(), tag, got.data(), size, MPI_BYTE, left(),
                  tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
  EXPECT_TRUE(got == pattern(size, left() + tag)) << size << " bytes";
}

}  // namespace weft::test
