// A handler for UCX's log, which any thread may call.
#include "remarks.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <mutex>
#include <weft/error.hpp>

namespace weft::ucx {
namespace {

constinit std::mutex remark_lock;
constinit std::array<char, 512> first_remark{};

bool is_about_a_connection(std::string_view file, std::string_view function) {
  static constexpr std::array<std::string_view, 9> functions{
      "ucs_socket_connect",        "ucs_socket_handle_io_error", "ucs_socket_getname",
      "ucs_socket_getpeername",    "uct_tcp_cm_conn_start",      "uct_tcp_cm_conn_progress",
      "uct_tcp_cm_trace_conn_pkt", "uct_tcp_ep_handle_io_err",   "uct_tcp_cm_handle_incoming_conn"};
  return file.ends_with("/select.c") || std::ranges::count(functions, function) != 0;
}

ucs_log_func_rc_t on_log(const char* file, unsigned /*line*/, const char* function,
                         ucs_log_level_t level, const ucs_log_component_config_t* wanted,
                         const char* format, va_list arguments) {
  if (level == UCS_LOG_LEVEL_FATAL || wanted->log_level > UCS_LOG_LEVEL_WARN ||
      !is_about_a_connection(file, function)) {
    return UCS_LOG_FUNC_RC_CONTINUE;
  }
  const int error = errno;  // For "%m".
  const std::lock_guard guard(remark_lock);
  if (first_remark[0] == '\0') {
    errno = error;
    std::vsnprintf(first_remark.data(), first_remark.size(), format, arguments);
  }
  return UCS_LOG_FUNC_RC_STOP;
}

}  // namespace

void keep_remarks() {
  ucp.log_push_handler(on_log);
}

std::string explain_failure(ucs_status_t status) {
  const std::lock_guard guard(remark_lock);
  std::string words = ucp.status_string(status);
  if (first_remark[0] != '\0') {
    words += fmt::format(", after '{}'", first_remark.data());
    first_remark[0] = '\0';
  }
  return words;
}

}  // namespace weft::ucx
