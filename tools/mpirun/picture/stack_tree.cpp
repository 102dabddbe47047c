// Frames are alike if they read alike, so ranks at different instructions of one line go together.
#include "picture/stack_tree.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "observe/report/sentences.hpp"
#include "profile/findings/wording.hpp"
#include "system/abi_names.hpp"

namespace weft::mpirun {
namespace {

constexpr std::size_t most_branches = 40;

/// One thread's lines, from the outermost.
struct Path {
  int rank = 0;
  std::vector<std::string> lines;
};

using Paths = std::vector<const Path*>;

std::string frame_in_words(const CallSite& frame) {
  std::string function =
      frame.function.empty() ? fmt::format("{:#x}", frame.offset) : printable(frame.function, 160);
  if (frame.line > 0) {
    return fmt::format("{} at {}:{}", function, printable(base_name(frame.file)), frame.line);
  }
  return frame.module.empty()
             ? function
             : fmt::format("{} in {}", function, printable(base_name(frame.module)));
}

Path path_of(int rank, const ThreadStack& stack) {
  Path path{rank, {}};
  if (!stack.problem.empty()) {
    path.lines.push_back(fmt::format("({}: {})",
                                     stack.frames.empty() ? "no stack" : "callers unknown",
                                     printable(stack.problem)));
  }
  for (auto frame = stack.frames.rbegin(); frame != stack.frames.rend();) {
    const auto other = std::find_if(frame, stack.frames.rend(),
                                    [&](const CallSite& each) { return each != *frame; });
    path.lines.push_back(frame_in_words(*frame) +
                         (other - frame > 1 ? fmt::format(", {} times", other - frame) : ""));
    frame = other;
  }
  return path;
}

/// Those that go on beyond `depth` lines, by their next line, in the order of their first ranks.
std::vector<Paths> branches_of(const Paths& paths, std::size_t depth) {
  std::vector<Paths> branches;
  std::map<std::string_view, std::size_t> places;
  for (const Path* path : paths) {
    if (depth < path->lines.size()) {
      const std::size_t place = places.try_emplace(path->lines[depth], places.size()).first->second;
      branches.resize(places.size());
      branches[place].push_back(path);
    }
  }
  return branches;
}

std::string heading_of(const Paths& paths, const std::string& label) {
  std::vector<int> ranks;
  for (const Path* path : paths) {
    if (ranks.empty() || ranks.back() != path->rank) {
      ranks.push_back(path->rank);
    }
  }
  return fmt::format("{} {}{}{}:", ranks.size() == 1 ? "rank" : "ranks", numbers_in_words(ranks),
                     label,
                     paths.size() > ranks.size() ? fmt::format(", {} threads", paths.size()) : "");
}

void add_branches(const Paths& paths, std::size_t depth, const std::string& indent,
                  const std::string& label, std::vector<std::string>& lines) {
  const std::vector<Paths> branches = branches_of(paths, depth);
  for (const Paths& branch : std::span(branches).first(std::min(branches.size(), most_branches))) {
    lines.push_back(indent + heading_of(branch, label));
    std::size_t shared = depth;
    const auto goes_on_alike = [&](const Path* path) {
      return shared < path->lines.size() && path->lines[shared] == branch.front()->lines[shared];
    };
    for (; std::ranges::all_of(branch, goes_on_alike); ++shared) {
      lines.push_back(indent + "  " + branch.front()->lines[shared]);
    }
    add_branches(branch, shared, indent + "  ", "", lines);
  }
  if (branches.size() > most_branches) {
    lines.push_back(fmt::format("{}and {} more branches", indent, branches.size() - most_branches));
  }
}

}  // namespace

std::vector<std::string> stacks_in_words(std::span<const RankPicture* const> ranks,
                                         const std::string& label) {
  std::vector<Path> paths;
  for (const RankPicture* rank : ranks) {
    for (const ThreadStack& stack : rank->stacks) {
      paths.push_back(path_of(rank->rank, stack));
    }
    if (!rank->why_no_stacks.empty()) {
      paths.push_back(path_of(rank->rank, {0, {}, rank->why_no_stacks}));
    }
  }
  Paths all;
  for (const Path& path : paths) {
    all.push_back(&path);
  }
  std::vector<std::string> lines;
  add_branches(all, 0, "  ", label, lines);
  return lines;
}

}  // namespace weft::mpirun
