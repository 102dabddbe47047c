// Owners for PMIx's C structures, shared by the library and mpirun.
#pragma once

#include <pmix.h>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace weft {

/// An array of PMIx attributes. Values are copied in.
class PmixInfo {
 public:
  PmixInfo() = default;
  PmixInfo(PmixInfo&&) = default;
  ~PmixInfo() {
    for (pmix_info_t& item : items_) {
      PMIx_Value_destruct(&item.value);
    }
  }

  PmixInfo& add(const char* key, const void* value, pmix_data_type_t type) {
    PMIx_Info_load(&items_.emplace_back(), key, value, type);
    return *this;
  }
  PmixInfo& flag(const char* key, bool value = true) { return add(key, &value, PMIX_BOOL); }
  PmixInfo& number(const char* key, std::uint32_t value) { return add(key, &value, PMIX_UINT32); }
  PmixInfo& text(const char* key, const std::string& value) {
    return add(key, value.c_str(), PMIX_STRING);
  }

  pmix_info_t* data() { return items_.empty() ? nullptr : items_.data(); }
  std::size_t size() const { return items_.size(); }

 private:
  std::vector<pmix_info_t> items_;
};

struct ReleasePmixValue {
  void operator()(pmix_value_t* value) const { PMIX_VALUE_RELEASE(value); }
};
using PmixValue = std::unique_ptr<pmix_value_t, ReleasePmixValue>;

inline pmix_proc_t pmix_process(const std::string& name_space, pmix_rank_t rank) {
  pmix_proc_t process{};
  name_space.copy(process.nspace, PMIX_MAX_NSLEN);
  process.rank = rank;
  return process;
}

/// A call with no callback may report success either way.
inline bool pmix_succeeded(pmix_status_t status) {
  return status == PMIX_SUCCESS || status == PMIX_OPERATION_SUCCEEDED;
}

}  // namespace weft
