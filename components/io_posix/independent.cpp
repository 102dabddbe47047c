// An access runs with the gate let go, in atomic mode, or on the worker.
#include "independent.hpp"

#include <algorithm>
#include <limits>
#include <utility>
#include <weft/plugin.hpp>

#include "atomic_mode.hpp"
#include "reading.hpp"
#include "writing.hpp"

namespace weft::posix {
namespace {

/// Where tiles interleave or pieces overlap, it reaches beyond the access's span.
Claim claim_for(const weft_io_access& access, Claim::Purpose purpose) {
  Claim claim{std::numeric_limits<std::int64_t>::max(), 0, purpose};
  for_each_piece(access, [&](std::int64_t offset, Bytes data) {
    claim.begin = std::min(claim.begin, offset);
    claim.end = std::max(claim.end, offset + std::ssize(data));
    return true;
  });
  return claim;
}

template <class Work>
void run_access(const File& file, const weft_io_access& access, Claim::Purpose purpose, Work work) {
  if (access.atomic != 0 && access.data.size > 0) {
    run_atomically(file, claim_for(access, purpose), work);
  } else {
    run_blocking(work);
  }
}

/// An atomic access may need messages for its turn, which the worker cannot send.
template <class Work>
weft_status start_work(File& file, const weft_io_access& access, weft_completion* completion,
                       Work work) {
  if (file.settings.overlap == 0 || std::cmp_less(access.data.size, file.settings.overlap) ||
      access.atomic != 0) {
    return WEFT_DECLINED;
  }
  if (!file.worker && guarded([&] { file.worker = std::make_unique<Worker>(); }) != WEFT_OK) {
    host->report->trace(
        "io", 1,
        fmt::format("posix has no thread for nonblocking access: {}", host->report->reason())
            .c_str());
    return WEFT_DECLINED;
  }
  file.worker->add(work, completion);
  return WEFT_PENDING;
}

}  // namespace

bool has_small_pieces(const weft_io_view& view, const Settings& settings) {
  return view.type->dense == 0 &&
         view.type->size / static_cast<std::int64_t>(view.piece_count) < settings.small_piece;
}

std::int64_t read_alone(const File& file, const weft_io_access& access) {
  std::int64_t moved = 0;
  run_access(file, access, Claim::Purpose::reading,
             [&, settings = file.settings] { moved = read_pieces(file, access, settings); });
  return moved;
}

void write_alone(const File& file, const weft_io_access& access) {
  run_access(file, access, Claim::Purpose::writing,
             [&, settings = file.settings] { write_pieces(file, access, settings); });
}

weft_status start_reading(File& file, const weft_io_access& access, std::int64_t* moved,
                          weft_completion* completion) {
  return start_work(file, access, completion, [&file, &access, moved, settings = file.settings] {
    *moved = read_pieces(file, access, settings);
  });
}

weft_status start_writing(File& file, const weft_io_access& access, weft_completion* completion) {
  return start_work(file, access, completion, [&file, &access, settings = file.settings] {
    write_pieces(file, access, settings);
  });
}

}  // namespace weft::posix
