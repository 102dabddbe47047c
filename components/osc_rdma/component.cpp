// osc_rdma: one-sided communication for any window over any btl.
#include <weft/services/parameters.h>

#include <array>
#include <weft/osc/table.hpp>

#include "window.hpp"

namespace weft::osc_rdma {
namespace {

constexpr std::array parameters{
    weft_parameter{.name = "direct",
                   .type = WEFT_PARAMETER_BOOLEAN,
                   .level = 5,
                   .default_value = "true",
                   .help = "Use shared memory and the btl's put, get and atomics where they "
                           "exist; false sends everything as active messages"},
    weft_parameter{.name = "message_limit",
                   .type = WEFT_PARAMETER_INTEGER,
                   .level = 5,
                   .default_value = "4k",
                   .help = "A put or get of up to this many bytes travels as an active message "
                           "when that is likely to be quicker than the btl's put or get"},
    weft_parameter{.name = "long_messages",
                   .type = WEFT_PARAMETER_BOOLEAN,
                   .level = 5,
                   .default_value = "true",
                   .help = "Whether a longer put or get may travel as one matched message: where "
                           "the btl has no put and get, or on one node while "
                           "the target is in MPI and that is seen to be quicker"}};

constexpr std::array counters{
    weft_counter{"long_messages", WEFT_COUNTER_EVENTS,
                 "Puts and gets that travelled as one matched message", &long_messages},
    missed_shortcuts_counter, streamed_puts_counter};

weft_status open_rdma(const weft_host* given) {
  return with_host(given, [] {
    const auto read = host->parameters->integer;
    settings = {.direct = read("osc_rdma_direct") != 0,
                .message_limit = read("osc_rdma_message_limit"),
                .long_messages = read("osc_rdma_long_messages") != 0};
  });
}

constexpr weft_component component{
    .size = sizeof(weft_component),
    .base_version = WEFT_BASE_VERSION,
    .framework_version = WEFT_OSC_VERSION,
    .version = {1, 0, 0},
    .framework = "osc",
    .name = "rdma",
    .summary = "One-sided communication over any btl, by put and get or active messages",
    .priority = 50,
    .parameters = parameters.data(),
    .parameter_count = parameters.size(),
    .table = &osc_table<Window>,
    .open = open_rdma,
    .borrowed_aliases = "pt2pt,ucx",
    .counters = counters.data(),
    .counter_count = counters.size(),
    .first_tag = &first_tag,
};

}  // namespace
}  // namespace weft::osc_rdma

const weft_component* weft_describe_component() {
  return &weft::osc_rdma::component;
}
