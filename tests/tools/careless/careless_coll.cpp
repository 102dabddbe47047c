// A coll that serves nothing. MISTAKE names an entry that throws, or is "no_module".
#include <weft/coll.h>
#include <weft/component.h>

#include <stdexcept>

#include "mistake.h"

namespace {

weft_status enter(const char* entry) {
  if (MAKES(entry)) {
    if (getenv("THROW_A_NUMBER") != nullptr) {
      throw 7;
    }
    throw std::runtime_error("no licence");
  }
  return WEFT_OK;
}

constexpr weft_coll table{
    .size = sizeof(weft_coll),
    .attach = [](weft_communicator*, weft_coll_module**) -> weft_status {
      return MAKES("no_module") ? WEFT_OK : WEFT_DECLINED;
    },
    .detach = [](weft_coll_module*) {},
    .run = [](weft_coll_module*, const weft_coll_call*) -> weft_status { return WEFT_DECLINED; }};

constexpr weft_component component{.size = sizeof(weft_component),
                                   .base_version = WEFT_BASE_VERSION,
                                   .framework_version = WEFT_COLL_VERSION,
                                   .framework = "coll",
                                   .name = "careless",
                                   .priority = 200,
                                   .table = &table,
                                   .query = [](const weft_host*, int*) { return enter("query"); },
                                   .open = [](const weft_host*) { return enter("open"); },
                                   .close = [] { enter("close"); }};

}  // namespace

const weft_component* weft_describe_component() {
  enter("weft_describe_component");
  return &component;
}
