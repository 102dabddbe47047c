// Names, amounts and sets of ranks, as a profile's reports write them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "profile/profile.hpp"

namespace weft::mpirun {

/// Valid UTF-8 that cannot act on a terminal or reorder a line: any such byte becomes "\x1b" or the
/// like. A text of more than `most_columns` loses its middle.
std::string printable(std::string_view text, std::size_t most_columns = 200);
/// At least as many as a terminal gives a printable text.
std::size_t columns_of(std::string_view text);

/// "solver.c:88", or without a line "solve (solver+0x11a3)", or with little room "solve (0x11a3)".
/// It is printable.
std::string site_in_words(const CallSite& site, std::size_t most_columns = 40);

/// "rank 3", "ranks 0-2,5" or, in place of a long list, "ranks 0,2,4 and 497 more". They must be in
/// order, and at least one.
std::string listed_ranks(const std::vector<int>& ranks);

/// "2.41 s", "13.0 ms".
std::string time_in_words(double seconds);
/// "12 B", "1.5 KiB".
std::string size_in_words(std::uint64_t bytes);
/// "12,345", "2.5 million".
std::string count_in_words(std::uint64_t count);
/// "1 rank", "1,000 ranks".
std::string counted(std::uint64_t count, std::string_view noun);
/// "41%" for 0.41, and "<1%" for a trace.
std::string share_in_words(double share);

}  // namespace weft::mpirun
