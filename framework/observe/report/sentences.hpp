// Sentences about a job's ranks, with like ranks on one line.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "observe/report/marks.hpp"
#include "observe/snapshot.hpp"
#include "support/text.hpp"

namespace weft {

/// "0-2,5" or "0,32,...,992", for numbers in order. A long list ends with how many there are.
std::string numbers_in_words(std::span<const int> numbers);

class Sentences {
 public:
  /// With more lines than this, peers and tags are counted from each rank where that joins lines.
  static constexpr std::size_t most_plain_lines = 16;
  /// Lines beyond these are only counted. Every rank's first sentence goes before any second one.
  static constexpr std::size_t most_lines = 40;

  explicit Sentences(const JobSnapshot& job) : job_(job) {}

  /// `predicate` is marked text. Ranks come in order.
  void add(int rank, const std::string& predicate);
  /// In the order of their first ranks. Returns whether any line counts from its ranks, as "r+1".
  bool print(Names& lines) const;

 private:
  struct Sentence {
    int rank;
    /// How many of the rank's sentences came before.
    int place;
    MarkedText text;
  };
  /// Which marks are counted from the rank.
  struct View {
    bool peers = false;
    bool tags = false;
  };
  struct Line {
    View view;
    std::vector<const Sentence*> sentences;
  };

  std::string words_of(const Mark& mark, int rank, View view) const;
  std::string key_of(const Sentence& sentence, View view) const;
  std::vector<Line> gather(std::span<const View> views) const;
  std::string words_of(const Line& line) const;

  const JobSnapshot& job_;
  std::vector<Sentence> sentences_;
};

}  // namespace weft
