#include "arena.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <numeric>

namespace weft::test {
namespace {

Counts adjacent_places(MPI_Count size) {
  Counts places(size);
  std::iota(places.begin(), places.end(), 0);
  return places;
}

}  // namespace

Arena::Arena(MPI_Count size, unsigned seed) : Arena(adjacent_places(size), seed) {}

Arena::Arena(Counts places, unsigned seed) : places_(std::move(places)) {
  if (!places_.empty()) {
    const auto [first, last] = std::minmax_element(places_.begin(), places_.end());
    lowest_ = *first;
    original_.resize(*last + 1 - *first);
  }
  const std::size_t page = sysconf(_SC_PAGESIZE);
  const std::size_t usable = (original_.size() / page + 1) * page;
  mapped_size_ = usable + 2 * page;
  mapped_ = static_cast<unsigned char*>(
      mmap(nullptr, mapped_size_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  EXPECT_EQ(mprotect(mapped_ + page, usable, PROT_READ | PROT_WRITE), 0);
  first_ = mapped_ + page + (seed % 2 != 0 ? usable - original_.size() : 0);
  for (unsigned char *byte = first_, *end = first_ + original_.size(); byte != end; ++byte) {
    seed = seed * 1664525 + 1013904223;
    *byte = seed >> 24;
  }
  std::copy_n(first_, original_.size(), original_.begin());
}

Arena::~Arena() {
  munmap(mapped_, mapped_size_);
}

bool Arena::overlapping() const {
  Bytes taken(original_.size());
  return std::any_of(places_.begin(), places_.end(),
                     [&](MPI_Count place) { return taken[place - lowest_]++ != 0; });
}

Bytes Arena::gather() const {
  Bytes bytes(places_.size());
  std::transform(places_.begin(), places_.end(), bytes.begin(),
                 [&](MPI_Count place) { return first_[place - lowest_]; });
  return bytes;
}

bool Arena::holds_only(const Bytes& bytes) const {
  Bytes expected = original_;
  for (std::size_t index = 0; index < bytes.size(); ++index) {
    expected[places_[index] - lowest_] = bytes[index];
  }
  return std::equal(expected.begin(), expected.end(), first_);
}

}  // namespace weft::test
