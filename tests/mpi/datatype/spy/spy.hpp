// The table of a dt component that passes everything on to dt_engine, and shows what it has seen.
#pragma once

#include <weft/component.h>
#include <weft/dt.h>

namespace weft::test {

struct Spy {
  weft_dt table;
  const weft_data_services* data;
  const weft_datatype* last_compiled;
};

}  // namespace weft::test
