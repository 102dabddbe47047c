/* An io that takes the hint striping_factor, and then declines every file. */
#define weft_describe_component describe_plain
#include "io_plain.c" /* NOLINT(bugprone-suspicious-include) */
#undef weft_describe_component

static weft_status take_and_decline(weft_communicator* communicator, const char* path, int mode,
                                    weft_io_file** file) {
  (void)communicator;
  (void)path;
  (void)mode;
  (void)file;
  const weft_status status = host->hints->take(host->files->hints(), "striping_factor", "4");
  return status != WEFT_OK ? status : host->report->fail(WEFT_DECLINED, "it has no stripes");
}

__attribute__((visibility("default"))) const weft_component* weft_describe_component(void);

const weft_component* weft_describe_component(void) {
  static weft_io picky_table;
  static weft_component picky;
  picky_table = table;
  picky_table.open = take_and_decline;
  picky = component;
  picky.name = "picky";
  picky.priority = 50;
  picky.table = &picky_table;
  return &picky;
}
