// Combining, writing and reading ballots.
#include "mpi/agreement/ballot.hpp"

#include <algorithm>
#include <iterator>

namespace weft {
namespace {

void write_places(WireWriter& writer, const std::vector<int>& places) {
  writer.block(std::as_bytes(std::span(places)));
}

std::vector<int> read_places(WireReader& reader) {
  std::vector<int> places;
  for (WireReader list(reader.block()); !list.at_end();) {
    places.push_back(list.value<int>());
  }
  return places;
}

}  // namespace

void Ballot::add(const Ballot& other) {
  flags = {flags[0] & other.flags[0], flags[1] & other.flags[1]};
  settled_rounds = std::min(settled_rounds, other.settled_rounds);
  std::vector<int> either;
  std::ranges::set_union(failed, other.failed, std::back_inserter(either));
  failed = std::move(either);
  if (!acknowledged) {
    acknowledged = other.acknowledged;
  } else if (other.acknowledged) {
    std::erase_if(*acknowledged, [&, &others = *other.acknowledged](int place) {
      return !std::ranges::binary_search(others, place);
    });
  }
}

std::optional<int> Ballot::unacknowledged() const {
  for (const int place : failed) {
    if (acknowledged && !std::ranges::binary_search(*acknowledged, place)) {
      return place;
    }
  }
  return std::nullopt;
}

void Ballot::write(WireWriter& writer) const {
  writer.value(flags).value(settled_rounds);
  write_places(writer, failed);
  if (acknowledged) {
    write_places(writer, *acknowledged);
  }
}

Ballot Ballot::read(WireReader& reader) {
  Ballot ballot;
  ballot.flags = reader.value<decltype(flags)>();
  ballot.settled_rounds = reader.value<std::uint64_t>();
  ballot.failed = read_places(reader);
  if (!reader.at_end()) {
    ballot.acknowledged = read_places(reader);
  }
  return ballot;
}

}  // namespace weft
