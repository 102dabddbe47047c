// A counted reference to a datatype.
#pragma once

#include <weft/services/data.h>

#include <memory>
#include <weft/plugin.hpp>

namespace weft::osc_rdma {

struct ReleaseType {
  void operator()(const weft_datatype* type) const { host->data->release(type); }
};
using HeldType = std::unique_ptr<const weft_datatype, ReleaseType>;

inline HeldType hold(const weft_datatype* type) {
  host->data->retain(type);
  return HeldType(type);
}

}  // namespace weft::osc_rdma
