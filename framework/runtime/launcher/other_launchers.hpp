// Launchers that speak no PMIx, whose processes would each take itself for a job of one rank.
#pragma once

namespace weft::launcher {

/// Throws, with advice for the launcher, if this is one of several processes that it has started.
void refuse_other_launchers();

}  // namespace weft::launcher
