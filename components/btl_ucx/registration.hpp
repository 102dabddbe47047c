// Registered memory, and borrowing the core's registrations for the local side of a transfer.
#pragma once

#include <weft/services/transport.h>

#include <memory>

#include "setup/library.hpp"

namespace weft::ucx {

/// The table by which the core knows this btl.
const weft_btl& own_table();

enum class Use { read, written };

struct Unmap {
  void operator()(ucp_mem_h handle) const;
};
using Mapping = std::unique_ptr<ucp_mem, Unmap>;

/// Null if UCX refuses. With RDMA it has a cache, so mapping the same memory again is cheap.
Mapping map_memory(weft_run memory, Use use);
/// Adds what a peer needs to reach the memory. Returns false if that does not fit.
bool append_key(ucp_mem_h memory, weft_ticket& ticket);

/// The btl's entries.
weft_status register_memory(weft_run memory, int written, void** handle);
void deregister_memory(void* handle);

struct ReturnRegistration {
  void operator()(const weft_registration* registration) const;
};
using Loan = std::unique_ptr<const weft_registration, ReturnRegistration>;

/// Null if the core has none to lend. Keep it until UCX is done with `local`.
Loan borrow_registration(weft_run local, Use use);
inline ucp_mem_h handle_of(const Loan& loan) {
  return static_cast<ucp_mem_h>(loan->handle);
}

/// UCX copies less than this, or registers it for little.
constexpr std::size_t shortest_registered = 4096;

/// A completion that returns a loan before it calls the caller's.
struct LoanCompletion : weft_completion {
  LoanCompletion(Loan borrowed, weft_completion* callers);

  Loan loan;
  weft_completion* caller;
};

/// Runs `start(parameters, completion)`, which answers as an entry does, with `local` registered if
/// the core can lend that.
template <class Start>
weft_status with_registration(weft_run local, Use use, weft_completion* completion, Start start) {
  ucp_request_param_t parameters{};
  std::unique_ptr<LoanCompletion> returning;
  if (local.size >= shortest_registered) {
    if (Loan loan = borrow_registration(local, use)) {
      parameters.op_attr_mask = UCP_OP_ATTR_FIELD_MEMH;
      parameters.memh = handle_of(loan);
      returning = std::make_unique<LoanCompletion>(std::move(loan), completion);
      completion = returning.get();
    }
  }
  const weft_status status = start(parameters, completion);
  if (status == WEFT_PENDING) {
    std::ignore = returning.release();
  }
  return status;
}

}  // namespace weft::ucx
