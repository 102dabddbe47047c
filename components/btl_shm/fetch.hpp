// The receiver's side of a long message.
#pragma once

#include "inbox.hpp"
#include "offers.hpp"

namespace weft::shm {

/// Answers WEFT_OK or WEFT_DECLINED, whether or not the sender is inside MPI. Meanwhile it stages
/// the messages of `own`, for which the sender may be waiting in the same way.
weft_status fetch(Inbox& inbox, Offers& own, Endpoint& sender, weft_run ticket, Runs runs);

}  // namespace weft::shm
