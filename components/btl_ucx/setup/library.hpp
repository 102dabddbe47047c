// UCX's functions, found at run time. Merely loading UCX takes over signals and memory calls, and
// cannot be undone, so the component does not link it: tools and one-node jobs never load it.
#pragma once

#include <ucp/api/ucp.h>
#include <ucs/debug/log_def.h>

#include <cstdio>
#include <functional>
#include <string>

namespace weft::ucx {

#define WEFT_UCP_FUNCTIONS(EACH) \
  EACH(am_send_nbx)              \
  EACH(atomic_op_nbx)            \
  EACH(cleanup)                  \
  EACH(config_modify)            \
  EACH(config_print)             \
  EACH(config_read)              \
  EACH(config_release)           \
  EACH(context_print_info)       \
  EACH(dt_create_generic)        \
  EACH(dt_destroy)               \
  EACH(ep_close_nbx)             \
  EACH(ep_create)                \
  EACH(ep_flush_nbx)             \
  EACH(ep_print_info)            \
  EACH(ep_rkey_unpack)           \
  EACH(get_nbx)                  \
  EACH(get_version)              \
  EACH(get_version_string)       \
  EACH(init_version)             \
  EACH(mem_map)                  \
  EACH(mem_unmap)                \
  EACH(put_nbx)                  \
  EACH(request_check_status)     \
  EACH(request_free)             \
  EACH(rkey_buffer_release)      \
  EACH(rkey_destroy)             \
  EACH(rkey_pack)                \
  EACH(worker_arm)               \
  EACH(worker_create)            \
  EACH(worker_destroy)           \
  EACH(worker_flush_nbx)         \
  EACH(worker_progress)          \
  EACH(worker_query)             \
  EACH(worker_release_address)   \
  EACH(worker_set_am_recv_handler)

/// `ucp.put_nbx` is UCX's `ucp_put_nbx`, and so on.
struct Functions {
#define WEFT_DECLARE(name) decltype(&ucp_##name) name;  // NOLINT(bugprone-macro-parentheses)
  WEFT_UCP_FUNCTIONS(WEFT_DECLARE)
#undef WEFT_DECLARE
  decltype(&ucs_status_string) status_string;
  decltype(&ucs_log_push_handler) log_push_handler;
  decltype(&ucs_log_pop_handler) log_pop_handler;
};

inline constinit Functions ucp{};

bool is_library_loaded();
/// Fills in `ucp` from the libraries in `folder`, or from the UCX that the process already has.
/// Returns the folder that they are in.
std::string load_library(const std::string& folder);
/// The 13 of 1.13.
unsigned library_minor_version();

/// Throws unless `status` is UCS_OK. `action` completes "UCX could not ...".
void require(ucs_status_t status, const char* action);

/// What `print` writes to its stream. Some things UCX tells in no other way.
std::string printed(const std::function<void(FILE*)>& print);

/// Has a UCX operation call `callback` if it does not finish at once.
inline void call_back(ucp_request_param_t& parameters, ucp_send_nbx_callback_t callback,
                      void* argument) {
  parameters.op_attr_mask |= UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA;
  parameters.cb.send = callback;
  parameters.user_data = argument;
}

inline ucp_request_param_t calling_back(ucp_send_nbx_callback_t callback, void* argument) {
  ucp_request_param_t parameters{};
  call_back(parameters, callback, argument);
  return parameters;
}

}  // namespace weft::ucx
