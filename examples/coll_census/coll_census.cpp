// A collective component in C++ that only watches. At a communicator's first barrier, its rank 0
// prints where each rank sits. Tools can read how many calls and bytes it has seen. Every call then
// goes on to the next component.
#include <weft/coll.h>

#include <array>
#include <string>
#include <utility>
#include <weft/coll/buffers.hpp>
#include <weft/plugin.hpp>

namespace {

using weft::check;
using weft::host;

int first_tag = 0;  // The core sets it.
std::uint64_t calls = 0;
std::uint64_t broadcast_bytes = 0;
std::uint64_t communicators = 0;

using Line = std::array<char, 200>;

Line own_place() {
  const weft_job& job = *host->peers->job();
  const weft_binding* binding = nullptr;
  check(host->peers->binding(&binding));
  std::string cpus;
  for (int index = 0; index < binding->cpu_count; ++index) {
    cpus += fmt::format("{}{}", index == 0 ? "" : ",", binding->cpus[index]);
  }
  Line line{};
  fmt::format_to_n(line.data(), line.size() - 1,
                   "node {:x}, local rank {} of {}, package {}, NUMA domain {}, L3 cache {}, "
                   "core {}, CPUs {}",
                   job.node, job.local_rank, job.ranks_on_node, binding->package,
                   binding->numa_domain, binding->l3_cache, binding->core, cpus);
  return line;
}

/// The end of one message.
struct Ending : weft_completion {
  Ending()
      : weft_completion{[](weft_completion* self, weft_status how) {
          static_cast<Ending*>(self)->status = how;
        }} {}

  void await(weft_status started) {
    if (check(started) == WEFT_PENDING) {
      weft::wait_for("the census", [&] { return status != WEFT_PENDING; });
      check(status);
    }
  }

  weft_status status = WEFT_PENDING;
};

void take_census(weft_communicator* communicator) {
  Line line = own_place();
  const weft_buffer buffer{line.data(), sizeof line, host->data->byte()};
  if (host->communicators->rank(communicator) != 0) {
    Ending sent;
    sent.await(host->messages->send(communicator, 0, first_tag, &buffer, &sent));
    return;
  }
  for (int rank = 0; rank < host->communicators->ranks(communicator); ++rank) {
    if (rank != 0) {
      Ending came;
      came.await(host->messages->receive(communicator, rank, first_tag, &buffer, &came, nullptr));
    }
    host->report->warn(fmt::format("census: rank {}: {}", rank, line.data()).c_str());
  }
}

struct Module : weft_coll_module {
  weft_communicator* communicator;
  bool counted = false;
};

weft_status attach(weft_communicator* communicator, weft_coll_module** module) {
  if (host->communicators->remote_ranks(communicator) != 0) {
    return host->report->fail(WEFT_DECLINED, "it is an intercommunicator");
  }
  return weft::guarded([&] {
    *module = new Module{{WEFT_COLL_BIT(WEFT_COLL_KINDS) - 1, 0}, communicator};
    ++communicators;
  });
}

void detach(weft_coll_module* module) {
  delete static_cast<Module*>(module);
  --communicators;
}

weft_status run(weft_coll_module* base, const weft_coll_call* call) {
  return weft::guarded([&]() -> weft_status {
    Module& module = *static_cast<Module*>(base);
    ++calls;
    if (call->kind == WEFT_COLL_BROADCAST) {
      broadcast_bytes += weft::size_of(call->send.buffer);
    } else if (call->kind == WEFT_COLL_BARRIER && !std::exchange(module.counted, true)) {
      take_census(module.communicator);
    }
    return WEFT_DECLINED;
  });
}

constexpr weft_coll table{sizeof(weft_coll), attach, detach, run};

constexpr std::array counters{
    weft_counter{"calls", WEFT_COUNTER_EVENTS, "Blocking collective calls", &calls},
    weft_counter{"broadcast_bytes", WEFT_COUNTER_AMOUNT, "Bytes in blocking broadcasts",
                 &broadcast_bytes},
    weft_counter{"communicators", WEFT_COUNTER_LEVEL, "Communicators that are being watched",
                 &communicators}};

constexpr weft_component component{.size = sizeof(weft_component),
                                   .base_version = WEFT_BASE_VERSION,
                                   .framework_version = WEFT_COLL_VERSION,
                                   .version = {1, 0, 0},
                                   .framework = "coll",
                                   .name = "census",
                                   .summary = "An example: counts calls, and says where ranks sit",
                                   .priority = 95,
                                   .table = &table,
                                   .open = weft::open_with_host,
                                   .counters = counters.data(),
                                   .counter_count = counters.size(),
                                   .first_tag = &first_tag};

}  // namespace

const weft_component* weft_describe_component() {
  return &component;
}
