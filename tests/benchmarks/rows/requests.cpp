// Rows about matching messages and completing many requests, for two ranks.
#include "buffers.hpp"

namespace bench {
namespace {

/// Receives from the other rank, each of which expects its own index as tag and as value.
struct TaggedReceives {
  explicit TaggedReceives(int count) : values(count, -1), requests(count) {}

  void post() {
    for (int tag = 0; tag < std::ssize(values); ++tag) {
      MPI_Irecv(&values[tag], 1, MPI_INT, other, tag, MPI_COMM_WORLD, &requests[tag]);
    }
  }

  void wait_all() { MPI_Waitall(requests.size(), requests.data(), MPI_STATUSES_IGNORE); }

  void check() const {
    for (int tag = 0; tag < std::ssize(values); ++tag) {
      require(values[tag] == tag, "the message that a tag matched");
    }
  }

  int other = 1 - rank();
  std::vector<int> values;
  std::vector<MPI_Request> requests;
};

void send_tags(int count, int target, bool reversed) {
  for (int index = 0; index < count; ++index) {
    const int tag = reversed ? count - 1 - index : index;
    MPI_Send(&tag, 1, MPI_INT, target, tag, MPI_COMM_WORLD);
  }
}

/// Rank 1 posts all its receives before rank 0 sends, and completes them with `complete`.
template <class Complete>
void measure_posted(Row& row, int count, bool reversed, Complete complete) {
  const int me = rank();
  TaggedReceives receives(me == 1 ? count : 0);
  row.measure(count, [&] {
    if (me == 0) {
      MPI_Recv(nullptr, 0, MPI_BYTE, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      send_tags(count, 1, reversed);
    } else {
      receives.post();
      MPI_Send(nullptr, 0, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
      complete(receives);
    }
  });
  receives.check();
}

void match_in_reverse(Row& row) {
  measure_posted(row, 1024, true, [](TaggedReceives& receives) { receives.wait_all(); });
}

void wait_for_any(Row& row) {
  constexpr int count = 256;
  measure_posted(row, count, false, [](TaggedReceives& receives) {
    int sum = 0;
    for (int done = 0; done < count; ++done) {
      int index = 0;
      MPI_Waitany(count, receives.requests.data(), &index, MPI_STATUS_IGNORE);
      sum += index;
    }
    require(sum == count * (count - 1) / 2, "the indices from Waitany");
  });
}

void test_pending(Row& row) {
  constexpr int count = 1024;
  TaggedReceives receives(count);
  std::vector<int> indices(count);
  receives.post();
  row.measure(1, [&] {
    int done = -1;
    MPI_Testsome(count, receives.requests.data(), &done, indices.data(), MPI_STATUSES_IGNORE);
    require(done == 0, "the count from Testsome");
  });
  MPI_Barrier(MPI_COMM_WORLD);
  send_tags(count, receives.other, false);
  receives.wait_all();
  receives.check();
}

void probe_for_nothing(Row& row) {
  int any_found = 0;
  row.measure(1, [&] {
    int found = 1;
    MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
    any_found |= found;
  });
  require(any_found == 0, "the flag from Iprobe");
}

void trade_with_wildcards(Row& row) {
  const int me = rank();
  int got = me;
  row.measure(1, [&] {
    MPI_Sendrecv(&me, 1, MPI_INT, 1 - me, 0, &got, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  });
  require(got == 1 - me, "wildcards");
}

/// The messages have all arrived before the first receive, which takes them from first to last.
void match_unexpected(Row& row, int count, int source) {
  const int me = rank();
  std::vector<int> values(count);
  std::iota(values.begin(), values.end(), me * count);
  std::vector<MPI_Request> requests(count);
  row.measure(count, [&] {
    for (int tag = 0; me == 0 && tag < count; ++tag) {
      MPI_Isend(&values[tag], 1, MPI_INT, 1, tag, MPI_COMM_WORLD, &requests[tag]);
    }
    MPI_Sendrecv(nullptr, 0, MPI_INT, 1 - me, count, nullptr, 0, MPI_INT, 1 - me, count,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    for (int tag = 0; me == 1 && tag < count; ++tag) {
      MPI_Recv(&values[tag], 1, MPI_INT, source, tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    MPI_Waitall(me == 0 ? count : 0, requests.data(), MPI_STATUSES_IGNORE);
  });
  for (int tag = 0; tag < count; ++tag) {
    require(values[tag] == tag, "unexpected messages");
  }
}

}  // namespace

void add_request_rows() {
  add_row("messages/match_1024_deep", 0.10, "one of 1,024 receives, matched in reverse",
          match_in_reverse);
  add_row("messages/waitany_256", usual_bar, "one of 256 receives, completed by `Waitany`",
          wait_for_any);
  add_row("messages/testsome_1024", usual_bar, "over pending receives", test_pending);
  add_row("messages/empty_iprobe", usual_bar, "`Iprobe` that finds nothing", probe_for_nothing);
  add_row("matching/wildcards", usual_bar, "`Sendrecv` from any source with any tag",
          trade_with_wildcards);
  add_row("matching/unexpected_any_source", usual_bar, "one of 10,000 messages that came early",
          [](Row& row) { match_unexpected(row, 10000, MPI_ANY_SOURCE); });
  for (const int count : {1000, 10000}) {
    add_row("growth/unexpected_messages_" + std::to_string(count), usual_bar,
            "a message that came early", [=](Row& row) { match_unexpected(row, count, 0); });
  }
  for (const int count : {1000, 10000}) {
    add_row("growth/posted_receives_" + std::to_string(count), usual_bar,
            "a receive, matched in reverse", [=](Row& row) {
              measure_posted(row, count, true, [](TaggedReceives& posted) { posted.wait_all(); });
            });
  }
}

}  // namespace bench
