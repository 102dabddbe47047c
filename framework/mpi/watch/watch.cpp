// What is checked at each end of an operation, and the table of the requests' watches.
#include "mpi/watch/watch.hpp"

#include <unordered_map>

#include "runtime/progress/progress.hpp"
#include "support/immortal.hpp"

namespace weft {
namespace {

Immortal<std::unordered_map<const Request*, std::shared_ptr<Watch>>> request_watches;

/// A sanitizer keeps its record of a freed block in the block, and could not finish its report once
/// a component had written there. So these are looked at before every turn of progress.
Immortal<std::vector<std::weak_ptr<Watch>>> components_watches;

constinit weft_progress_hook before_components{
    .poll =
        [](weft_progress_hook* /*self*/) {
          std::erase_if(*components_watches, [](const auto& watch) { return watch.expired(); });
          for (const std::weak_ptr<Watch>& watch : *components_watches) {
            watch.lock()->require_room();
          }
          return 0;
        },
    .descriptor = -1};

Touch touch_of(Watch::Role role) {
  return role == Watch::Role::sent || role == Watch::Role::shared ? Touch::read : Touch::write;
}

}  // namespace

Watch& Watch::add(const Buffer& buffer, Role role, Count bytes) {
  uses_.push_back({buffer, buffer.layout, role, bytes});
  return *this;
}

void Watch::begin() {
  under_way_ = true;
  veil_.emplace();
  for (const Use& use : uses_) {
    if (use.role != Role::received) {
      require_addressable(use.buffer, touch_of(use.role), use.bytes);
    }
    if (use.role == Role::shared) {
      cover(*veil_, use.buffer);
    }
  }
}

void Watch::require_room() const {
  // valgrind sees the component's own stores.
  if (!under_way_ || disowned_ || tracks_definedness()) {
    return;
  }
  for (const Use& use : uses_) {
    if (use.role == Role::written) {
      require_addressable(use.buffer, Touch::write, 1);
    }
  }
}

void Watch::end(Count received, bool succeeded) {
  unveil();
  if (!std::exchange(under_way_, false) || !succeeded) {
    return;
  }
  for (const Use& use : uses_) {
    if (!disowned_) {
      require_addressable(use.buffer, touch_of(use.role),
                          use.role == Role::received ? received : use.bytes);
    }
    if (use.role == Role::written) {
      mark_defined(use.buffer, use.bytes);
    }
  }
}

void start_watches() {
  if (under_checker()) {
    add_watch(before_components);
  }
}

void set_watch(const Request& request, std::shared_ptr<Watch> watch) {
  components_watches->push_back(watch);
  (*request_watches)[&request] = std::move(watch);
}

Watch& new_watch(const Request& request) {
  return *((*request_watches)[&request] = std::make_shared<Watch>());
}

void begin_watch(const Request& request) {
  if (const std::optional<Transfer> transfer = request.transfer()) {
    const bool sending = transfer->destination != nullptr;
    new_watch(request)
        .add(transfer->buffer, sending ? Watch::Role::sent : Watch::Role::received)
        .begin();
  } else if (const auto found = request_watches->find(&request); found != request_watches->end()) {
    found->second->begin();
  }
}

void end_watch(const Request& request) {
  if (const auto found = request_watches->find(&request); found != request_watches->end()) {
    found->second->end(request.outcome.bytes, request.failure() == nullptr);
    if (!request.persistent) {
      request_watches->erase(found);
    }
  }
}

void drop_watch(const Request& request) {
  if (const auto entry = request_watches->extract(&request)) {
    entry.mapped()->disown();
  }
}

}  // namespace weft
