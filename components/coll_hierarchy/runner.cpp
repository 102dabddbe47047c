// Offering parts to the levels, and passing failures on.
#include "runner.hpp"

#include <weft/services/communicators.h>
#include <weft/services/messages.h>

namespace weft::hierarchy {
namespace {

constexpr const char* others = "the other ranks in a collective operation";

bool gives_data(const weft_communicator* level, const weft_coll_call& call) {
  const bool from_root = call.kind == WEFT_COLL_BROADCAST || call.kind == WEFT_COLL_SCATTER;
  return !from_root || call.root == host->communicators->rank(level);
}

}  // namespace

void Outcome::keep(weft_status status) {
  if (status == WEFT_ERR_NO_MEM) {
    // The part may not have begun, and then the other ranks would wait for it for ever.
    or_fatal([&] { check(status); });
  }
  if (!failed() || (is_setback(status) && !given_up())) {
    failure_ = status;
    reason_ = host->report->reason();
  }
}

void Runner::on_node(const weft_coll_call& call) {
  if (outcome_.given_up()) {
    return;
  }
  const weft_coll_call part = marked(levels_.node, call);
  outcome_.note(host->communicators->run(levels_.node, &part, sizeof part));
}

void Runner::among_leaders(const weft_coll_call& call) {
  if (outcome_.given_up()) {
    return;
  }
  const weft_coll_call part = marked(levels_.leaders, call);
  if (leaders_ == Leaders::awaited) {
    outcome_.note(host->communicators->run(levels_.leaders, &part, sizeof part));
  } else {
    const weft_status status =
        host->communicators->start(levels_.leaders, &part, sizeof part, this);
    under_way_ = status == WEFT_PENDING;
    outcome_.note(under_way_ ? WEFT_OK : status);
  }
}

/// An empty message stands for data that is worthless.
void Runner::pass(int from, int to, const weft_buffer& data) {
  if (outcome_.given_up()) {
    return;
  }
  struct Transfer : weft_completion {
    Outcome* outcome;
    weft_status status;
  };
  const auto end = [](weft_completion* self, weft_status status) {
    Transfer& ended = *static_cast<Transfer*>(self);
    ended.status = status;
    if (is_setback(status)) {
      or_fatal([&] { ended.outcome->note(status); });
    }
  };
  Transfer transfer{{end}, &outcome_, WEFT_PENDING};
  Count received = size_of(data);
  const weft_buffer sent{data.base, outcome_.failed() ? 0 : data.count, data.type};
  transfer.status =
      levels_.here.on_node == from
          ? host->messages->send(levels_.node, to, first_tag, &sent, &transfer)
          : host->messages->receive(levels_.node, from, first_tag, &data, &transfer, &received);
  if (transfer.status != WEFT_OK && transfer.status != WEFT_PENDING &&
      transfer.status != WEFT_ERR_TRUNCATE) {
    or_fatal([&] { check(transfer.status); });  // The other rank would wait for ever.
  }
  wait_for(others, [&] { return transfer.status != WEFT_PENDING; });
  if (!outcome_.failed() && (transfer.status != WEFT_OK || received < size_of(data))) {
    outcome_.note(host->report->fail(
        transfer.status != WEFT_OK ? transfer.status : WEFT_ERR_COUNT,
        fmt::format("{} bytes did not pass between the root and its node's leader; the counts and "
                    "datatypes of all ranks must describe matching amounts of data",
                    size_of(data))
            .c_str()));
  }
}

void Runner::copy(const weft_buffer& from, const weft_buffer& to) {
  if (!outcome_.failed()) {
    outcome_.note(host->data->copy(&from, &to));
  }
}

void Runner::reduce(const weft_operation* operation, const weft_buffer& from,
                    const weft_buffer& to) {
  if (!outcome_.failed() && size_of(from) != 0) {
    outcome_.note(host->data->reduce_openly(operation, &from, &to));
  }
}

void Runner::finish() {
  wait_for(others, [this] { return !under_way_; });
}

weft_coll_call Runner::marked(const weft_communicator* level, weft_coll_call call) const {
  call.failed = outcome_.failed() && gives_data(level, call) ? 1 : 0;
  return call;
}

void Runner::ended(weft_completion* self, weft_status status) {
  Runner& runner = *static_cast<Runner*>(self);
  runner.under_way_ = false;
  or_fatal([&] { runner.outcome_.note(status); });
}

}  // namespace weft::hierarchy
