// The error classes that the standard defines.
#pragma once

namespace weft {

struct ErrorClass {
  int value;
  const char* name;
  const char* meaning;
};

/// Null unless `value` is one of them.
const ErrorClass* standard_class(int value);

}  // namespace weft
