// A registration is UCX's memory handle. UCX 1.13 takes one for a rendezvous, and ignores it in a
// put or a get, where it only keeps the memory in UCX's own cache.
#include "registration.hpp"

#include <fstream>
#include <weft/plugin.hpp>

#include "transport.hpp"

namespace weft::ucx {
namespace {

bool is_writable(weft_run memory) {
  auto next = reinterpret_cast<std::uintptr_t>(memory.base);
  const std::uintptr_t end = next + memory.size;
  std::ifstream maps("/proc/self/maps");
  std::uintptr_t low = 0;
  std::uintptr_t high = 0;
  char dash = 0;
  for (std::string rest; next < end && getline(maps >> std::hex >> low >> dash >> high, rest);) {
    if (low <= next && next < high && rest.starts_with(" rw")) {
      next = high;
    }
  }
  return next >= end;
}

}  // namespace

ucp_mem_h map_memory(weft_run memory) {
  const ucp_mem_map_params_t range{
      .field_mask = UCP_MEM_MAP_PARAM_FIELD_ADDRESS | UCP_MEM_MAP_PARAM_FIELD_LENGTH,
      .address = memory.base,
      .length = memory.size};
  ucp_mem_h handle = nullptr;
  return ucp.mem_map(transport->worker().context(), &range, &handle) == UCS_OK ? handle : nullptr;
}

void unmap_memory(ucp_mem_h handle) {
  ucp.mem_unmap(transport->worker().context(), handle);
}

weft_status register_memory(weft_run memory, int written, void** handle) {
  return guarded([&]() -> weft_status {
    // UCX registers for writing whatever it is asked, and prints an error where it cannot.
    *handle = written != 0 || is_writable(memory) ? map_memory(memory) : nullptr;
    return *handle != nullptr ? WEFT_OK : WEFT_DECLINED;
  });
}

void deregister_memory(void* handle) {
  unmap_memory(static_cast<ucp_mem_h>(handle));
}

void ReturnRegistration::operator()(const weft_registration* registration) const {
  host->transport->return_registration(registration);
}

Loan borrow_registration(weft_run local, Use use, ucp_request_param_t& parameters) {
  if (!transport->settings().keep_registrations) {
    return nullptr;
  }
  Loan loan(host->transport->borrow_registration(&own_table(), local, use == Use::written ? 1 : 0));
  if (loan) {
    parameters.op_attr_mask |= UCP_OP_ATTR_FIELD_MEMH;
    parameters.memh = static_cast<ucp_mem_h>(loan->handle);
  }
  return loan;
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
