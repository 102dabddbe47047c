// Cutting a statement down to the room that there is for it.
#include "observe/statement.hpp"

namespace weft {
namespace {

void cut_down(Batches& batches, std::size_t most) {
  for (; batches.kept.size() > most; batches.kept.pop_back()) {
    batches.left_out += batches.kept.back().count;
  }
}

}  // namespace

void Statement::shorten() {
  std::vector<Batches*> lists{&requests, &unmatched, &locks};
  for (ThreadRecord& thread : threads) {
    lists.push_back(&thread.awaited);
  }
  std::size_t longest = pending_connections.size();
  for (const Batches* list : lists) {
    longest = std::max(longest, list->kept.size());
  }
  const std::size_t most = longest * 3 / 4;
  if (most == 0 && !threads.empty()) {
    threads.pop_back();
    ++threads_left_out;
    return;
  }
  for (Batches* list : lists) {
    cut_down(*list, most);
  }
  for (; pending_connections.size() > most; pending_connections.pop_back()) {
    ++connections_left_out;
  }
}

}  // namespace weft
