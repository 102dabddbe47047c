// A registration is UCX's memory handle. UCX 1.13 ignores one in a put or a get, where it
// only keeps the memory in UCX's own cache.
#include "registration.hpp"

#include <cstring>
#include <weft/plugin.hpp>

#include "transport.hpp"

namespace weft::ucx {
namespace {

ucs_log_func_rc_t drop_errors(const char* /*file*/, unsigned /*line*/, const char* /*function*/,
                              ucs_log_level_t level,
                              const ucs_log_component_config_t* /*component*/,
                              const char* /*format*/, va_list /*arguments*/) {
  return level == UCS_LOG_LEVEL_ERROR ? UCS_LOG_FUNC_RC_STOP : UCS_LOG_FUNC_RC_CONTINUE;
}

}  // namespace

Mapping map_memory(weft_run memory, Use use) {
  const ucp_mem_map_params_t range{
      .field_mask = UCP_MEM_MAP_PARAM_FIELD_ADDRESS | UCP_MEM_MAP_PARAM_FIELD_LENGTH,
      .address = memory.base,
      .length = memory.size};
  ucp_mem_h handle = nullptr;
  // UCX registers for writing whatever it is asked, and takes constant memory for an error.
  if (use == Use::read) {
    ucp.log_push_handler(drop_errors);
  }
  const ucs_status_t status = ucp.mem_map(transport->worker().context(), &range, &handle);
  if (use == Use::read) {
    ucp.log_pop_handler();
  }
  return Mapping(status == UCS_OK ? handle : nullptr);
}

void Unmap::operator()(ucp_mem_h handle) const {
  ucp.mem_unmap(transport->worker().context(), handle);
}

bool append_key(ucp_mem_h memory, weft_ticket& ticket) {
  void* packed = nullptr;
  std::size_t size = 0;
  if (ucp.rkey_pack(transport->worker().context(), memory, &packed, &size) != UCS_OK) {
    return false;
  }
  const bool fits = size <= sizeof ticket.bytes - ticket.size;
  if (fits) {
    std::memcpy(ticket.bytes + ticket.size, packed, size);
    ticket.size += size;
  }
  ucp.rkey_buffer_release(packed);
  return fits;
}

weft_status register_memory(weft_run memory, int written, void** handle) {
  *handle = map_memory(memory, written != 0 ? Use::written : Use::read).release();
  return *handle != nullptr ? WEFT_OK : WEFT_DECLINED;
}

void deregister_memory(void* handle) {
  Unmap()(static_cast<ucp_mem_h>(handle));
}

void ReturnRegistration::operator()(const weft_registration* registration) const {
  host->transport->return_registration(registration);
}

Loan borrow_registration(weft_run local, Use use) {
  if (!transport->settings().keep_registrations) {
    return nullptr;
  }
  return Loan(
      host->transport->borrow_registration(&own_table(), local, use == Use::written ? 1 : 0));
}

LoanCompletion::LoanCompletion(Loan borrowed, weft_completion* callers)
    : weft_completion{[](weft_completion* self, weft_status status) {
        weft_completion* const next = static_cast<LoanCompletion*>(self)->caller;
        delete static_cast<LoanCompletion*>(self);
        next->done(next, status);
      }},
      loan(std::move(borrowed)),
      caller(callers) {}

}  // namespace weft::ucx
