// The data of a stream passes through a stage, a part at a time. In atomic mode one lock covers all
// the parts.
#include "independent.hpp"

#include <algorithm>
#include <limits>
#include <memory>

#include "atomic_mode.hpp"
#include "reading.hpp"
#include "writing.hpp"

namespace weft::posix {
namespace {

constexpr std::int64_t largest_stage = 16 << 20;

/// Where tiles interleave or pieces overlap, it reaches beyond the access's span.
Claim claim_for(const weft_io_access& access, Claim::Purpose purpose) {
  Claim claim{std::numeric_limits<std::int64_t>::max(), 0, purpose};
  for_each_place(*access.view, access.position, size_of(access),
                 [&](std::int64_t offset, std::int64_t size) {
                   claim.begin = std::min(claim.begin, offset);
                   claim.end = std::max(claim.end, offset + size);
                   return true;
                 });
  return claim;
}

/// Calls `move(part)` for parts that have no stream, until it answers false.
template <class Move>
void for_each_part(const weft_io_access& access, const Settings& settings, Move move) {
  if (access.stream == nullptr) {
    move(access);
    return;
  }
  const std::int64_t room = std::min({settings.window, largest_stage, size_of(access)});
  const auto stage = std::make_unique_for_overwrite<std::byte[]>(room);
  for (std::int64_t done = 0; done < size_of(access); done += room) {
    const auto size = static_cast<std::size_t>(std::min(room, size_of(access) - done));
    if (!move({.view = access.view,
               .position = access.position + done,
               .data = {stage.get(), size}})) {
      return;
    }
  }
}

template <class Move>
void carry_out(File& file, const weft_io_access& access, const Settings& settings,
               Claim::Purpose purpose, Carrier& carrier, Move move) {
  const auto move_all = [&] { for_each_part(access, settings, move); };
  if (access.atomic == 0 || access.data.size == 0) {
    move_all();
    return;
  }
  Claim claim;
  carrier.block([&] { claim = claim_for(access, purpose); });
  run_atomically(file, claim, carrier, std::cref(move_all));
}

}  // namespace

std::int64_t read_alone(File& file, const weft_io_access& access, const Settings& settings,
                        Carrier& carrier) {
  std::int64_t moved = 0;
  const auto read_part = [&](const weft_io_access& part) {
    std::int64_t found = 0;
    carrier.block([&] { found = read_pieces(file, part, settings); });
    if (access.stream != nullptr) {
      carrier.pass(*access.stream, {part.data.base, static_cast<std::size_t>(found)});
    }
    moved += found;
    return found == size_of(part);
  };
  carry_out(file, access, settings, Claim::Purpose::reading, carrier, read_part);
  return moved;
}

void write_alone(File& file, const weft_io_access& access, const Settings& settings,
                 Carrier& carrier) {
  const auto write_part = [&](const weft_io_access& part) {
    if (access.stream != nullptr) {
      carrier.pass(*access.stream, part.data);
    }
    carrier.block([&] { write_pieces(file, part, settings); });
    return true;
  };
  carry_out(file, access, settings, Claim::Purpose::writing, carrier, write_part);
}

}  // namespace weft::posix
