// Walking a buffer's runs for a memory checker.
#include "data/checked_memory.hpp"

#include <algorithm>
#include <optional>

namespace weft {
namespace {

/// Stops early if `visit` answers false.
template <class Visit>
void visit_first_bytes(const Buffer& buffer, Count bytes, Visit visit) {
  auto step = [&](weft_run run) {
    run.size = std::min<std::size_t>(run.size, bytes);
    bytes -= static_cast<Count>(run.size);
    return visit(run) && bytes > 0;
  };
  if (bytes > 0) {
    const auto visitor = [](void* context, weft_run run) {
      return (*static_cast<decltype(step)*>(context))(run) ? 1 : 0;
    };
    visit_runs(buffer, visitor, &step);
  }
}

std::optional<weft_run> first_faulty_run(const Buffer& buffer, Count bytes) {
  std::optional<weft_run> faulty;
  visit_first_bytes(buffer, bytes, [&](weft_run run) {
    if (!is_addressable(run)) {
      faulty = run;
    }
    return !faulty;
  });
  return faulty;
}

}  // namespace

bool is_addressable(const Buffer& buffer, Count bytes) {
  return !first_faulty_run(buffer, bytes);
}

/// The report comes after the walk, so that the program's frames are near the top of its stack.
void require_addressable(const Buffer& buffer, Touch touch, Count bytes) {
  if (const std::optional<weft_run> faulty = first_faulty_run(buffer, bytes)) {
    require_addressable(*faulty, touch);
  }
}

void mark_defined(const Buffer& buffer, Count bytes) {
  visit_first_bytes(buffer, tracks_definedness() ? bytes : 0, [](weft_run run) {
    mark_defined(run);
    return true;
  });
}

void cover(Veil& veil, const Buffer& buffer) {
  if (tracks_definedness()) {
    for (const weft_run& run : long_runs(buffer, 0)) {
      veil.cover(run);
    }
  }
}

}  // namespace weft
