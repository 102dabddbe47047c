// The rules for each entry of each framework.
#pragma once

#include <weft/btl.h>
#include <weft/coll.h>
#include <weft/dpm.h>
#include <weft/dt.h>
#include <weft/io.h>
#include <weft/osc.h>

#include "relay/wiring.hpp"

namespace weft::selftest {

/// Each replaces every entry that the table has.
void relay_table(Wiring& relay, weft_btl& table);
void relay_table(Wiring& relay, weft_coll& table);
void relay_table(Wiring& relay, weft_dpm& table);
void relay_table(Wiring& relay, weft_dt& table);
void relay_table(Wiring& relay, weft_io& table);
void relay_table(Wiring& relay, weft_osc& table);

/// Replaces the services that have rules on when a btl may call them.
void relay_services(weft_transport_services& services);

/// The core knows a component by the table that it was given, and the component by its own.
const void* table_in_core(const void* own);

}  // namespace weft::selftest
