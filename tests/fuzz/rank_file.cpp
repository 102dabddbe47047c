// Any bytes as a rank file, and as the value of --map-by, --rank-by and --bind-to.
#include "tools/mpirun/placement/rank_file.hpp"

#include "input_file.hpp"
#include "tools/mpirun/command/policies.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace weft::mpirun;
  for (const auto apply : {apply_mapping, apply_ranking, apply_binding}) {
    Command command;
    try {
      apply(command, {data, data + size});
    } catch (const Failure&) {
      continue;
    }
    if (command.mapping.ranks_per_part && !command.mapping.round_robin) {
      std::abort();
    }
  }

  std::vector<Seat> seats;
  try {
    seats = read_rank_file(weft::fuzz::InputFile(data, size).path(), std::nullopt);
  } catch (const Failure&) {
    return 0;
  }
  for (const Seat& seat : seats) {
    if (seat.host.empty() || parse_slot_list(seat.cores).empty()) {
      std::abort();
    }
  }
  return 0;
}
