// Registered memory, with put, get and atomics on a peer's. All but the last are the btl's entries.
#pragma once

#include <weft/btl.h>

namespace weft::ucx {

class Endpoint;

weft_status expose(weft_run memory, weft_ticket* key, weft_region** region);
void conceal(weft_region* region);
weft_status attach(weft_endpoint* opaque, weft_run key, weft_remote_region** region);
void detach(weft_remote_region* region);
weft_status put(weft_endpoint* opaque, weft_remote_region* region, uint64_t address, weft_run local,
                weft_completion* completion);
weft_status get(weft_endpoint* opaque, weft_remote_region* region, uint64_t address, weft_run local,
                weft_completion* completion);
weft_status atomic(weft_endpoint* opaque, weft_remote_region* region, uint64_t address,
                   const weft_atomic* update, weft_completion* completion);

/// Starts the flush that completes the endpoint's `unflushed_puts`.
void flush_puts(Endpoint& endpoint);

}  // namespace weft::ucx
