// Calling an entry of a component that may, against the rules, let an exception out.
#pragma once

#include <exception>
#include <weft/error.hpp>

namespace weft {

/// Whatever `call` throws becomes an Error that names the entry.
template <class Call>
auto naming_exceptions(const char* entry, Call call) {
  try {
    return call();
  } catch (const std::exception& error) {
    fail(WEFT_ERR_OTHER, "an exception left '{}': {}", entry, error.what());
  } catch (...) {
    fail(WEFT_ERR_OTHER, "an exception left '{}', and it is no std::exception", entry);
  }
}

}  // namespace weft
