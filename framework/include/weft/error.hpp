// The one exception type of Weft's C++ code. It never crosses a C boundary.
#pragma once

#if __cplusplus < 202002L
#error "Weft's C++ helpers need C++20: link Weft::plugin, or ask pkg-config for weft-plugin-cxx"
#endif

#include <fmt/core.h>
#include <weft/base.h>

#include <cerrno>
#include <new>
#include <stdexcept>
#include <string>
#include <system_error>

namespace weft {

/// An MPI error class (or WEFT_DECLINED) and a message that says what failed, why, and what to try.
class Error : public std::runtime_error {
 public:
  Error(int error_class, const std::string& message)
      : std::runtime_error(message), error_class_(error_class) {}
  int error_class() const { return error_class_; }

 private:
  int error_class_;
};

/// Throws an Error. It is out of line and takes its arguments by value, so that a check on a hot
/// path costs one branch.
template <class... Arguments>
[[noreturn, gnu::cold, gnu::noinline]] void fail(int error_class,
                                                 fmt::format_string<Arguments...> format,
                                                 Arguments... arguments) {
  throw Error(error_class, fmt::vformat(format, fmt::make_format_args(arguments...)));
}

/// The system's words for an error number, and the limit behind it if that is certain.
inline std::string system_reason(int number = errno) {
  return std::generic_category().message(number) + (number == EMFILE ? "; raise 'ulimit -n'" : "");
}

/// It is made beforehand, and a copy allocates nothing.
[[gnu::visibility("hidden")]] inline const Error out_of_memory(
    WEFT_ERR_NO_MEM, "out of memory; check 'ulimit -v' and the job's memory limit");

/// The exception being handled, as an Error. Call it only inside a catch block.
[[gnu::cold]] inline Error current_error() {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return out_of_memory;
  } catch (const std::exception& error) {
    return {WEFT_ERR_INTERN, error.what()};
  }
}

}  // namespace weft
