// Rows in which two ranks trade freshly written data.
#include <array>

#include "buffers.hpp"

namespace bench {
namespace {

void exchange_fresh(Row& row, int bytes) {
  const int me = rank();
  const int other = 1 - me;
  const int count = words_in(bytes);
  Words out(count);
  Words in(count);
  long step = 0;
  row.measure(1, [&] {
    write_fresh(out, 2 * ++step + me);
    MPI_Sendrecv(out.data(), count, MPI_LONG, other, 0, in.data(), count, MPI_LONG, other, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    read_fresh(in, 2 * step + other);
  });
}

/// The six faces of a block, all of which border on the other rank's block.
struct Halo {
  static constexpr int faces = 6;

  explicit Halo(int bytes) : count(words_in(bytes)) {
    out.fill(Words(count));
    in.fill(Words(count));
  }

  void write_faces() {
    ++step;
    for (int face = 0; face < faces; ++face) {
      write_fresh(out[face], value(face, 1 - other));
    }
  }

  void wait_and_read() {
    MPI_Waitall(2 * faces, requests.data(), MPI_STATUSES_IGNORE);
    for (int face = 0; face < faces; ++face) {
      read_fresh(in[face], value(face, other));
    }
  }

  long value(int face, int writer) const { return (step * faces + face) * 2 + writer; }

  int count;
  int other = 1 - rank();
  long step = 0;
  std::array<Words, faces> out;
  std::array<Words, faces> in;
  std::array<MPI_Request, 2 * faces> requests{};  ///< The receives come first.
};

void trade_halo(Row& row, int bytes) {
  Halo halo(bytes);
  row.measure(1, [&] {
    for (int face = 0; face < Halo::faces; ++face) {
      MPI_Irecv(halo.in[face].data(), halo.count, MPI_LONG, halo.other, face, MPI_COMM_WORLD,
                &halo.requests[face]);
    }
    halo.write_faces();
    for (int face = 0; face < Halo::faces; ++face) {
      MPI_Isend(halo.out[face].data(), halo.count, MPI_LONG, halo.other, face, MPI_COMM_WORLD,
                &halo.requests[Halo::faces + face]);
    }
    halo.wait_and_read();
  });
}

void trade_persistent_halo(Row& row, int bytes) {
  Halo halo(bytes);
  for (int face = 0; face < Halo::faces; ++face) {
    MPI_Recv_init(halo.in[face].data(), halo.count, MPI_LONG, halo.other, face, MPI_COMM_WORLD,
                  &halo.requests[face]);
    MPI_Send_init(halo.out[face].data(), halo.count, MPI_LONG, halo.other, face, MPI_COMM_WORLD,
                  &halo.requests[Halo::faces + face]);
  }
  row.measure(1, [&] {
    MPI_Startall(Halo::faces, halo.requests.data());
    halo.write_faces();
    MPI_Startall(Halo::faces, &halo.requests[Halo::faces]);
    halo.wait_and_read();
  });
  for (MPI_Request& request : halo.requests) {
    MPI_Request_free(&request);
  }
}

}  // namespace

void add_halo_rows() {
  Series{"messages", "exchange", "write, `Sendrecv`, read", exchange_fresh}
      .at(64 * kib, 1.00)
      .sweep();
  Series{"messages", "halo", "6 `Irecv`s, write 6 faces, 6 `Isend`s, `Waitall`, read", trade_halo}
      .at(256)
      .at(kib)
      .at(4 * kib)
      .at(16 * kib)
      .at(64 * kib)
      .at(256 * kib)
      .sweep();
  Series{"messages", "persistent_halo", "a halo by `Startall`", trade_persistent_halo}.at(kib);
}

}  // namespace bench
