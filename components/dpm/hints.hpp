// Reading the entries of an MPI_Info.
#pragma once

#include <weft/dpm.h>

#include <cstring>

namespace weft::dpm {

/// Null if the key is not set.
inline const char* find_hint(const weft_dpm_hint* hints, const char* key) {
  for (; hints->key != nullptr; ++hints) {
    if (std::strcmp(hints->key, key) == 0) {
      return hints->value;
    }
  }
  return nullptr;
}

}  // namespace weft::dpm
