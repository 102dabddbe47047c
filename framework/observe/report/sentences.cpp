// Finding the sentences that are alike, and the shortest way to name their ranks.
#include "observe/report/sentences.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <unordered_map>

namespace weft {
namespace {

bool names_something(const Mark& mark) {
  return mark.kind == Mark::Kind::peer || mark.kind == Mark::Kind::tag;
}

/// How many numbers from the first on have equal steps between them.
std::size_t length_of_run(std::span<const int> numbers) {
  std::size_t length = std::min<std::size_t>(2, numbers.size());
  while (length < numbers.size() &&
         numbers[length] - numbers[length - 1] == numbers[1] - numbers[0]) {
    ++length;
  }
  return length;
}

}  // namespace

std::string numbers_in_words(std::span<const int> numbers) {
  constexpr std::size_t most_parts = 8;
  constexpr std::size_t least_strided = 7;
  Names parts;
  std::span<const int> rest = numbers;
  while (!rest.empty() && (parts.size() < most_parts || numbers.size() <= 4 * most_parts)) {
    std::size_t length = length_of_run(rest);
    if (length > 1 && rest[1] == rest[0] + 1) {
      parts.push_back(fmt::format("{}-{}", rest[0], rest[length - 1]));
    } else if (length >= least_strided) {
      parts.push_back(fmt::format("{},{},...,{}", rest[0], rest[1], rest[length - 1]));
    } else {
      length = 1;
      parts.push_back(std::to_string(rest[0]));
    }
    rest = rest.subspan(length);
  }
  return joined(parts, ",") + (rest.empty() ? "" : fmt::format(" and {} more", rest.size()));
}

void Sentences::add(int rank, const std::string& predicate) {
  const bool goes_on = !sentences_.empty() && sentences_.back().rank == rank;
  sentences_.push_back({rank, goes_on ? sentences_.back().place + 1 : 0, MarkedText(predicate)});
}

std::string Sentences::words_of(const Mark& mark, int rank, View view) const {
  if (!(mark.kind == Mark::Kind::peer ? view.peers : mark.kind == Mark::Kind::tag && view.tags)) {
    return mark.in_words();
  }
  const std::int64_t ranks = std::ssize(job_.ranks);
  std::int64_t offset = mark.low - rank;
  if (mark.low < ranks) {
    offset = (offset + ranks + (ranks - 1) / 2) % ranks - (ranks - 1) / 2;
  }
  return offset == 0 ? "r" : fmt::format("r{:+}", offset);
}

std::string Sentences::key_of(const Sentence& sentence, View view) const {
  std::string key = joined(sentence.text.pieces, "\n");
  for (const Mark& mark : sentence.text.marks) {
    if (names_something(mark)) {
      key += '\n' + words_of(mark, sentence.rank, view);
    }
  }
  return key;
}

/// Each sentence takes the view in which it has the most company, and the earlier of equal ones.
std::vector<Sentences::Line> Sentences::gather(std::span<const View> views) const {
  std::vector<std::unordered_map<std::string, std::size_t>> company(views.size());
  for (const Sentence& sentence : sentences_) {
    for (std::size_t view = 0; view < views.size(); ++view) {
      ++company[view][key_of(sentence, views[view])];
    }
  }
  std::vector<Line> lines;
  std::unordered_map<std::string, std::size_t> line_of;
  for (const Sentence& sentence : sentences_) {
    const auto company_in = [&](std::size_t view) {
      return company[view][key_of(sentence, views[view])];
    };
    std::size_t best = 0;
    for (std::size_t view = 1; view < views.size(); ++view) {
      best = company_in(view) > std::max<std::size_t>(company_in(best), 2) ? view : best;
    }
    const auto [place, is_new] = line_of.try_emplace(key_of(sentence, views[best]), lines.size());
    if (is_new) {
      lines.push_back({views[best], {}});
    }
    lines[place->second].sentences.push_back(&sentence);
  }
  return lines;
}

std::string Sentences::words_of(const Line& line) const {
  const Sentence& first = *line.sentences.front();
  std::vector<Mark> marks = first.text.marks;
  std::vector<int> ranks;
  for (const Sentence* sentence : line.sentences) {
    if (ranks.empty() || ranks.back() != sentence->rank) {
      ranks.push_back(sentence->rank);
    }
    for (std::size_t index = 0; index < marks.size(); ++index) {
      if (const Mark& own = sentence->text.marks[index]; !names_something(own)) {
        marks[index].low = std::min(marks[index].low, own.low);
        marks[index].high = std::max(marks[index].high, own.high);
      }
    }
  }
  std::string words = fmt::format("{} {}{} {}", ranks.size() == 1 ? "rank" : "each of ranks",
                                  numbers_in_words(ranks), job_.label, first.text.pieces.front());
  for (std::size_t index = 0; index < marks.size(); ++index) {
    words += words_of(marks[index], first.rank, line.view) + first.text.pieces[index + 1];
  }
  return words;
}

bool Sentences::print(Names& lines) const {
  constexpr std::array<View, 4> views{{{false, false}, {true, false}, {false, true}, {true, true}}};
  std::vector<Line> all = gather(std::span(views).first(1));
  if (all.size() > most_plain_lines) {
    all = gather(views);
  }
  const std::size_t left_out = all.size() - std::min(all.size(), most_lines);
  std::ranges::stable_sort(all, {}, [](const Line& line) {
    return std::ranges::min(line.sentences, {}, &Sentence::place)->place;
  });
  all.resize(all.size() - left_out);
  std::ranges::sort(all, {}, [](const Line& line) { return line.sentences.front(); });
  for (const Line& line : all) {
    lines.push_back(words_of(line));
  }
  if (left_out != 0) {
    lines.push_back(fmt::format("and {} more such lines", left_out));
  }
  return std::ranges::any_of(all,
                             [](const Line& line) { return line.view.peers || line.view.tags; });
}

}  // namespace weft
