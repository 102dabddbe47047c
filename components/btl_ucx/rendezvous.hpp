// Long messages, which the receiver gets from the sender's buffer: an RDMA read where the network
// can. These are the btl's entries.
#pragma once

#include <weft/btl.h>

namespace weft::ucx {

weft_status offer(weft_endpoint* opaque, const weft_run* runs, size_t run_count,
                  weft_ticket* ticket, weft_offer** made);
weft_status fetch(weft_endpoint* opaque, weft_run ticket, const weft_run* runs, size_t run_count,
                  weft_completion* completion);
void withdraw(weft_endpoint* opaque, weft_offer* made);

}  // namespace weft::ucx
