// Grouping ranks by where they run, and finding the brackets that each group completes.
#include "tree.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <numeric>
#include <weft/coll/butterfly.hpp>

namespace weft::shm {
namespace {

/// A bracket of the butterfly, in halves of corners.
struct Bracket {
  int begin;
  int width;

  bool closes_with(Bracket next) const {
    return next.begin == begin + width && next.width == width && begin % (2 * width) == 0;
  }
};

struct Term {
  Bracket bracket;
  int source;
  int index;
};

Bracket bracket_of(const Butterfly& butterfly, int rank) {
  return butterfly.paired(rank) ? Bracket{rank, 1} : Bracket{2 * butterfly.corner_of(rank), 2};
}

struct Merger {
  std::vector<Tree::Step> steps;
  std::vector<Bracket> left;
};

Merger merge_terms(std::vector<Term> terms) {
  std::ranges::sort(terms, {}, [](const Term& term) { return term.bracket.begin; });
  Merger merger;
  for (const Term& term : terms) {
    Tree::Step& step = merger.steps.emplace_back(Tree::Step{term.source, term.index, 0});
    Bracket bracket = term.bracket;
    for (; !merger.left.empty() && merger.left.back().closes_with(bracket); ++step.merges) {
      bracket = {merger.left.back().begin, 2 * bracket.width};
      merger.left.pop_back();
    }
    merger.left.push_back(bracket);
  }
  return merger;
}

class Shape {
 public:
  Shape(std::span<const Domains> domains, int fan)
      : top(domains.size()), children(domains.size()), domains_(domains), fan_(fan) {
    std::iota(top.begin(), top.end(), 0);
    for (int shared = kinds; std::ssize(top) > fan;) {
      // A domain that needed several groups has another level.
      shared -= join_groups(shared) ? 0 : 1;
    }
  }

  std::vector<int> top;
  /// A child's rank is higher than its parent's.
  std::vector<std::vector<int>> children;

 private:
  static constexpr int kinds = 3;

  /// Among the ranks at the top, joins those whose first `shared` domains are the same. Returns
  /// whether any such set was too large for one group.
  bool join_groups(int shared) {
    struct Group {
      int leader;
      int size;
    };
    std::map<std::array<int, kinds>, Group> latest;
    std::vector<int> leaders;
    bool overflowed = false;
    for (const int rank : top) {
      std::array key{domains_[rank].package, domains_[rank].numa_domain, domains_[rank].l3_cache};
      std::fill(key.begin() + shared, key.end(), 0);
      Group& group = latest[key];
      overflowed |= group.size == fan_;
      if (group.size % fan_ == 0) {
        group = {leaders.emplace_back(rank), 1};
      } else {
        children[group.leader].push_back(rank);
        ++group.size;
      }
    }
    top = std::move(leaders);
    return overflowed;
  }

  std::span<const Domains> domains_;
  int fan_;
};

void list_from(const Shape& shape, int rank, std::vector<int>& order) {
  order.push_back(rank);
  for (const int child : shape.children[rank]) {
    list_from(shape, child, order);
  }
}

}  // namespace

Tree::Tree(std::span<const Domains> domains, int rank, int fan) : weights(domains.size(), 1) {
  const Shape shape(domains, fan);
  children = shape.children[rank];
  top = shape.top;

  const Butterfly butterfly(static_cast<int>(domains.size()));
  std::vector<std::vector<Bracket>> passed_up(domains.size());
  const auto terms_of = [&](const std::vector<int>& sources) {
    std::vector<Term> terms;
    for (const int source : sources) {
      for (int index = 0; index < std::ssize(passed_up[source]); ++index) {
        terms.push_back({passed_up[source][index], source, index});
      }
    }
    return terms;
  };
  for (auto each = static_cast<int>(domains.size()) - 1; each >= 0; --each) {
    std::vector<Term> terms = terms_of(shape.children[each]);
    terms.push_back({bracket_of(butterfly, each), each, 0});
    Merger merger = merge_terms(std::move(terms));
    passed_up[each] = std::move(merger.left);
    most_terms = std::max(most_terms, static_cast<int>(passed_up[each].size()));
    if (each == rank) {
      own_steps = std::move(merger.steps);
    }
    for (const int child : shape.children[each]) {
      weights[each] += weights[child];
      parent = child == rank ? each : parent;
    }
  }
  own_terms = static_cast<int>(passed_up[rank].size());
  top_steps = merge_terms(terms_of(top)).steps;
  for (const int each : top) {
    list_from(shape, each, order);
  }
}

}  // namespace weft::shm
