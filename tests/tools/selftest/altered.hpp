// A copy of this library, under a component's file name, is the component in the file
// ALTERED_COMPONENT with the change that ALTERATION names.
#pragma once

#include <weft/btl.h>
#include <weft/coll.h>
#include <weft/component.h>
#include <weft/dpm.h>
#include <weft/dt.h>
#include <weft/io.h>
#include <weft/osc.h>

#include <string_view>

inline const weft_host* services = nullptr;

/// The table before the change.
template <class Table>
inline Table sound{};

void alter(std::string_view change, weft_btl& table);
void alter(std::string_view change, weft_coll& table);
void alter(std::string_view change, weft_dpm& table);
void alter(std::string_view change, weft_dt& table);
void alter(std::string_view change, weft_io& table);
void alter(std::string_view change, weft_osc& table);
