// Failing, test data, and the ways into and out of the library.
#include "checks/checks.hpp"

#include <algorithm>
#include <thread>
#include <utility>

namespace weft::selftest {

bool subject_is_open() {
  return std::ranges::count(open_components(), subject_component()) > 0;
}

void fail_check(std::string_view problem) {
  end_rank(ledger->subject == Ledger::no_subject
               ? std::string(problem)
               : fmt::format("with {}, {}", ledger->pages[ledger->subject].title(), problem));
}

void require_error(int code, int wanted_class, std::string_view call) {
  int found_class = 0;
  MPI_Error_class(code, &found_class);
  require(found_class == wanted_class, "{} gives the error class {}, and not {}", call, found_class,
          wanted_class);
}

weft_status succeeded(weft_status status, std::string_view call) {
  if (status > 0) {
    fail_check(fmt::format("{} failed: {}", call, core().report->reason()));
  }
  return status;
}

Numbers counting(std::size_t count, long first, long step) {
  Numbers numbers(count);
  for (std::size_t index = 0; index < count; ++index) {
    numbers[index] = first + step * static_cast<long>(index);
  }
  return numbers;
}

Bytes pattern(std::size_t size, std::size_t seed) {
  Bytes bytes(size);
  for (std::size_t index = 0; index < size; ++index) {
    bytes[index] = static_cast<unsigned char>(index * 7 + index / 251 + seed * 29 + 1);
  }
  return bytes;
}

MPI_Datatype committed_vector(int count, int length, int stride, MPI_Datatype item) {
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_vector(count, length, stride, item, &type);
  MPI_Type_commit(&type);
  return type;
}

void warm_up(MPI_Comm communicator) {
  for (int call = 0; call < 100; ++call) {
    MPI_Barrier(communicator);
  }
}

Hints::Hints(const Pairs& pairs) {
  MPI_Info_create(&handle);
  for (const auto& [key, value] : pairs) {
    MPI_Info_set(handle, key.c_str(), value.c_str());
  }
}

Hints::Pairs Hints::pairs() const {
  Pairs all;
  int count = 0;
  MPI_Info_get_nkeys(handle, &count);
  for (int index = 0; index < count; ++index) {
    std::array<char, MPI_MAX_INFO_KEY + 1> key{};
    std::array<char, MPI_MAX_INFO_VAL + 1> value{};
    int size = value.size();
    int found = 0;
    MPI_Info_get_nthkey(handle, index, key.data());
    MPI_Info_get_string(handle, key.data(), &size, value.data(), &found);
    all[key.data()] = value.data();
  }
  return all;
}

void inside(MPI_Comm communicator, const std::function<void(weft_communicator*)>& body) {
  bool has_run = false;
  probe_next_collective([&](weft_communicator* plain, const weft_coll_call& /*call*/) {
    body(plain);
    has_run = true;
  });
  MPI_Barrier(communicator);
  require(has_run, "a barrier reached no coll component that the selftest watches");
}

const weft_datatype* plain_type(MPI_Datatype type) {
  const weft_datatype* plain = nullptr;
  probe_next_collective([&](weft_communicator* /*self*/, const weft_coll_call& call) {
    plain = call.send.buffer.type;
  });
  MPI_Aint start = 0;
  MPI_Aint extent = 0;
  MPI_Type_get_true_extent(type, &start, &extent);
  Bytes item(start + extent);
  MPI_Bcast(item.data(), 1, type, 0, MPI_COMM_SELF);
  require(plain != nullptr, "a broadcast reached no coll component that the selftest watches");
  return plain;
}

void wait_inside(const char* what, std::function<bool()> over) {
  const weft_wait wait{
      [](void* test) { return (*static_cast<std::function<bool()>*>(test))() ? 1 : 0; }, &over,
      what};
  succeeded(core().progress->wait_on(&wait, nullptr, nullptr, WEFT_NO_TAG), "a wait");
}

Ending::Ending()
    : weft_completion{[](weft_completion* self, weft_status status) {
        static_cast<Ending*>(self)->status_ = status;
      }} {}

weft_status Ending::await(weft_status answer, const char* what) {
  if (answer != WEFT_PENDING) {
    return answer;
  }
  wait_inside(what, [&] { return has_come(); });
  return std::exchange(status_, WEFT_PENDING);
}

std::chrono::steady_clock::time_point patience_limit() {
  return std::chrono::steady_clock::now() + std::chrono::milliseconds(500L * ledger->timeout);
}

bool wait_outside(const std::function<bool()>& over) {
  const auto limit = patience_limit();
  while (!over() && std::chrono::steady_clock::now() < limit) {
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
  return over();
}

}  // namespace weft::selftest
