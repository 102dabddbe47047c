// Rows that keep many things alive at once, for two ranks. Each reports the time for one thing,
// which should not depend on how many there are.
#include <initializer_list>

#include "buffers.hpp"

namespace bench {
namespace {

/// Rank 0 starts all its sends while rank 1 is outside MPI, so most must wait in its own queue.
void queue_sends(Row& row, int count) {
  const int me = rank();
  Words data = words_of(me, count);
  std::vector<MPI_Request> requests(count);
  Distance meeting;
  row.measure(count, [&] {
    for (int index = 0; me == 0 && index < count; ++index) {
      MPI_Isend(&data[index], 1, MPI_LONG, 1, 0, MPI_COMM_WORLD, &requests[index]);
    }
    meeting.hand_off_nanoseconds();
    for (int index = 0; me == 1 && index < count; ++index) {
      MPI_Recv(&data[index], 1, MPI_LONG, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    MPI_Waitall(me == 0 ? count : 0, requests.data(), MPI_STATUSES_IGNORE);
    MPI_Barrier(MPI_COMM_WORLD);
  });
  require(data == words_of(0, count), "queued sends");
}

/// Receives are completed one by one, from the last to the first.
void keep_many_requests(Row& row, int count) {
  const int me = rank();
  const Words out = words_of(me, count);
  Words in(count);
  std::vector<MPI_Request> receives(count);
  std::vector<MPI_Request> sends(count);
  row.measure(2 * count, [&] {
    for (int index = 0; index < count; ++index) {
      MPI_Irecv(&in[index], 1, MPI_LONG, me, 0, MPI_COMM_WORLD, &receives[index]);
    }
    for (int index = 0; index < count; ++index) {
      MPI_Isend(&out[index], 1, MPI_LONG, me, 0, MPI_COMM_WORLD, &sends[index]);
    }
    for (int index = count - 1; index >= 0; --index) {
      MPI_Wait(&receives[index], MPI_STATUS_IGNORE);
    }
    MPI_Waitall(count, sends.data(), MPI_STATUSES_IGNORE);
  });
  require(in == out, "live requests");
}

void create_keys(std::vector<int>& keys) {
  for (int& key : keys) {
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, &key, nullptr);
  }
}

void free_keys(std::vector<int>& keys) {
  for (int& key : keys) {
    MPI_Comm_free_keyval(&key);
  }
}

void keep_many_keyvals(Row& row, int count) {
  std::vector<int> keys(count);
  row.measure(count, [&] {
    create_keys(keys);
    require(keys.front() != keys.back(), "new keyvals");
    free_keys(keys);
  });
  require(all_equal(keys, int{MPI_KEYVAL_INVALID}), "freed keyvals");
}

void keep_many_attributes(Row& row, int count) {
  std::vector<int> keys(count);
  create_keys(keys);
  row.measure(count, [&] {
    for (int& key : keys) {
      MPI_Comm_set_attr(MPI_COMM_SELF, key, &key);
    }
    for (const int& key : keys) {
      int* value = nullptr;
      int found = 0;
      MPI_Comm_get_attr(MPI_COMM_SELF, key, &value, &found);
      require(found != 0 && value == &key, "an attribute");
    }
    for (const int key : keys) {
      MPI_Comm_delete_attr(MPI_COMM_SELF, key);
    }
  });
  free_keys(keys);
}

void add_counted(const std::string& name, const char* description, void (*body)(Row&, int),
                 std::initializer_list<int> counts) {
  for (const int count : counts) {
    add_row("growth/" + name + "_" + std::to_string(count), usual_bar, description,
            [=](Row& row) { body(row, count); });
  }
}

}  // namespace

void add_growth_rows() {
  add_counted("queued_sends", "an `Isend` to a rank that is not yet receiving", queue_sends,
              {16000, 40000, 80000, 160000});
  add_counted("live_requests", "a request to or from oneself", keep_many_requests, {10000, 100000});
  add_counted("keyvals", "create and free", keep_many_keyvals, {1000, 10000});
  add_counted("attributes", "set, get and delete", keep_many_attributes, {1000, 10000});
}

}  // namespace bench
