// Owners for PMIx's C structures, shared by the library and mpirun.
#pragma once

#include <pmix.h>

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace weft {

/// Weft's own events.
inline constexpr pmix_status_t call_to_lend_event = PMIX_EXTERNAL_ERR_BASE - 1;
inline constexpr pmix_status_t fates_event = PMIX_EXTERNAL_ERR_BASE - 2;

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
  PmixInfo& bytes(const char* key, std::span<const std::byte> value) {
    const pmix_byte_object_t object{const_cast<char*>(reinterpret_cast<const char*>(value.data())),
                                    value.size()};
    return add(key, &object, PMIX_BYTE_OBJECT);
  }

  pmix_info_t* data() { return items_.empty() ? nullptr : items_.data(); }
  std::size_t size() const { return items_.size(); }

 private:
  std::vector<pmix_info_t> items_;
};

/// Null unless the key is there, with that type.
inline const pmix_value_t* value_in(std::span<const pmix_info_t> items, std::string_view key,
                                    pmix_data_type_t type) {
  for (const pmix_info_t& item : items) {
    if (item.key == key && item.value.type == type) {
      return &item.value;
    }
  }
  return nullptr;
}

inline std::span<const std::byte> bytes_in(std::span<const pmix_info_t> items, const char* key) {
  const pmix_value_t* value = value_in(items, key, PMIX_BYTE_OBJECT);
  return value != nullptr ? std::as_bytes(std::span(value->data.bo.bytes, value->data.bo.size))
                          : std::span<const std::byte>();
}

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
