// Reading a rank file.
#include "placement/rank_file.hpp"

#include <map>
#include <utility>

#include "command/hosts.hpp"
#include "command/words.hpp"

namespace weft::mpirun {
namespace {

std::vector<int> cores_in(std::string_view text) {
  text.remove_prefix(text.starts_with('c') ? 1 : 0);
  return text == "*" ? std::vector<int>() : parse_number_list(text, "a slot's cores");
}

/// "0:1,3,1:2" has cores 1 and 3 of package 0, and core 2 of package 1.
void add_cores_of_packages(std::vector<CoreChoice>& choices, const std::string& text) {
  std::optional<int> package;
  for (std::string_view item : list_items(text)) {
    if (const std::size_t colon = item.find(':'); colon != std::string_view::npos) {
      const std::size_t start = item.starts_with('s') || item.starts_with('p') ? 1 : 0;
      package = parse_number(item.substr(start, colon - start), "a slot's package", 0);
      item.remove_prefix(colon + 1);
    } else if (!package) {
      give_up(wrong_usage, "in {}, no package comes before the first cores", in_quotes(text));
    }
    choices.push_back({package, cores_in(item)});
  }
}

/// Drops what C and C++ take for comments. One may go on from the line before.
std::string without_comments(const std::string& line, bool& in_comment) {
  std::string text;
  for (std::size_t at = 0; at < line.size(); ++at) {
    if (line.compare(at, 2, in_comment ? "*/" : "/*") == 0) {
      in_comment = !in_comment;
      text += ' ';
      ++at;
    } else if (!in_comment && line.compare(at, 2, "//") == 0) {
      break;
    } else if (!in_comment) {
      text += line[at];
    }
  }
  return text;
}

/// An equals sign is a word, whatever blanks it has.
Names rank_line_words(const std::string& text) {
  std::string spaced;
  for (const char letter : text) {
    spaced += letter == '=' ? " = " : std::string(1, letter);
  }
  return list_items(spaced, ' ');
}

std::pair<int, Seat> parse_rank_line(const Names& words) {
  if (words.size() < 7 || lower_case(words[0]) != "rank" || words[2] != "=" ||
      !has_name({"slot", "slots"}, lower_case(words[4])) || words[5] != "=") {
    give_up(wrong_usage, "a line reads 'rank N=HOST slot=CORES', as in 'rank 0=a slot=1:0-2'");
  }
  Seat seat{.host = words[3], .cores = words[6]};
  for (std::size_t next = 7; next < words.size(); ++next) {
    if (!seat.cores.ends_with(',') && !seat.cores.ends_with(';')) {
      give_up(wrong_usage, "cannot use {} after the slot", in_quotes(words[next]));
    }
    seat.cores += words[next];
  }
  if (!relative_index(seat.host)) {
    check_host_name(seat.host, "the host");
  }
  parse_slot_list(seat.cores);
  return {parse_number(words[1], "the rank", 0), std::move(seat)};
}

}  // namespace

std::vector<CoreChoice> parse_slot_list(const std::string& text) {
  std::vector<CoreChoice> choices;
  for (const std::string& item : list_items(lower_case(text), ';')) {
    if (item.find(':') != std::string::npos) {
      add_cores_of_packages(choices, item);
    } else if (!item.starts_with('s') && !item.starts_with('p')) {
      choices.push_back({.cores = cores_in(item)});
    } else if (item.substr(1) == "*") {
      choices.emplace_back();
    } else {
      for (const int package : parse_number_list(item.substr(1), "a slot's packages")) {
        choices.push_back({.package = package});
      }
    }
  }
  if (choices.empty()) {
    give_up(wrong_usage, "the slot {} names no cores", in_quotes(text));
  }
  return choices;
}

std::vector<Seat> read_rank_file(const std::string& path, std::optional<long> ranks) {
  std::map<long, Seat> by_rank;
  bool in_comment = false;
  for (const WordLine& line : read_word_lines(path, Comments::anywhere)) {
    const Names words = rank_line_words(without_comments(joined(line.words, " "), in_comment));
    if (words.empty()) {
      continue;
    }
    try {
      if (const auto [entry, is_new] = by_rank.insert(parse_rank_line(words)); !is_new) {
        give_up(wrong_usage, "rank {} has a line already", entry->first);
      }
    } catch (const Failure& failure) {
      give_up(wrong_usage, "{}: {}", line.place, failure.what());
    }
  }
  if (in_comment) {
    give_up(wrong_usage, "{}: a comment is not closed", path);
  }

  std::vector<Seat> seats;
  const long count = ranks.value_or(by_rank.empty() ? 1 : by_rank.rbegin()->first + 1);
  for (long rank = 0; rank < count; ++rank) {
    const auto entry = by_rank.find(rank);
    if (entry == by_rank.end()) {
      give_up(wrong_usage, "the rank file {} has no line for rank {}", path, rank);
    }
    seats.push_back(std::move(entry->second));
  }
  return seats;
}

}  // namespace weft::mpirun
