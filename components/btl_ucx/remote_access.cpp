// A region is UCX's memory handle, and a remote region its unpacked key.
#include "remote_access.hpp"

#include <cstring>
#include <utility>
#include <weft/plugin.hpp>

#include "registration.hpp"
#include "transport.hpp"

namespace weft::ucx {
namespace {

using Completions = std::vector<weft_completion*>;

/// An integer of either width that UCX's atomics take.
union Word {
  std::uint32_t narrow;
  std::uint64_t wide;
};

struct AtomicInFlight {
  Word operand;
  Word reply;
  weft_atomic update;
  weft_completion* completion;

  void store_result() const {
    if (update.result != nullptr) {
      std::memcpy(update.result, &reply, update.width);
    }
  }
};

Word word_of(std::uint64_t value, std::size_t width) {
  return width == sizeof(std::uint32_t) ? Word{.narrow = static_cast<std::uint32_t>(value)}
                                        : Word{.wide = value};
}

ucp_rkey_h key_of(weft_remote_region* region) {
  return reinterpret_cast<ucp_rkey_h>(region);
}

ucp_ep_h live_handle(weft_endpoint* opaque) {
  ucp_ep_h live = Endpoint::from(opaque).handle();
  if (live == nullptr) {
    fail(WEFT_ERR_PROC_ABORTED, "the target has already called MPI_Finalize");
  }
  return live;
}

/// Over TCP the target's UCX answers each put and get, and aborts its process if the origin has
/// died by then. That would turn one death into two.
bool endangers_target(weft_endpoint* opaque) {
  return Endpoint::from(opaque).is_over_tcp() && !transport->settings().emulation_is_wanted &&
         host->peers->job()->fault_tolerant != 0;
}

void on_got(void* request, ucs_status_t status, void* completion) {
  or_fatal([&] { transport->complete(static_cast<weft_completion*>(completion), status); });
  ucp.request_free(request);
}

void on_atomic_done(void* request, ucs_status_t status, void* argument) {
  const std::unique_ptr<AtomicInFlight> flight(static_cast<AtomicInFlight*>(argument));
  if (status == UCS_OK) {
    flight->store_result();
  }
  on_got(request, status, flight->completion);
}

void complete_all(const Completions& puts, ucs_status_t status) {
  for (weft_completion* completion : puts) {
    transport->complete(completion, status);
  }
}

void on_flushed(void* request, ucs_status_t status, void* argument) {
  const std::unique_ptr<Completions> puts(static_cast<Completions*>(argument));
  or_fatal([&] { complete_all(*puts, status); });
  ucp.request_free(request);
}

}  // namespace

weft_status expose(weft_run memory, weft_ticket* key, weft_region** region) {
  if (!transport->settings().remote_access || memory.size == 0) {
    return WEFT_DECLINED;
  }
  Mapping mapping = map_memory(memory, Use::written);
  key->size = 0;
  if (!mapping || !append_key(mapping.get(), *key)) {
    return WEFT_DECLINED;
  }
  *region = reinterpret_cast<weft_region*>(mapping.release());
  return WEFT_OK;
}

void conceal(weft_region* region) {
  Unmap()(reinterpret_cast<ucp_mem_h>(region));
}

weft_status attach(weft_endpoint* opaque, weft_run key, weft_remote_region** region) {
  ucp_ep_h live = Endpoint::from(opaque).handle();
  ucp_rkey_h unpacked = nullptr;
  if (!transport->settings().remote_access || live == nullptr ||
      ucp.ep_rkey_unpack(live, key.base, &unpacked) != UCS_OK) {
    return WEFT_DECLINED;
  }
  *region = reinterpret_cast<weft_remote_region*>(unpacked);
  return WEFT_OK;
}

void detach(weft_remote_region* region) {
  ucp.rkey_destroy(key_of(region));
}

// UCX's put ends when its source may be reused; only a flush says that the data has landed.
weft_status put(weft_endpoint* opaque, weft_remote_region* region, uint64_t address, weft_run local,
                weft_completion* completion) {
  if (endangers_target(opaque)) {
    return WEFT_DECLINED;
  }
  const auto start = [&](const ucp_request_param_t& parameters, weft_completion* landed) {
    void* const request = ucp.put_nbx(live_handle(opaque), local.base, local.size, address,
                                      key_of(region), &parameters);
    if (started(request, "start a put") == WEFT_PENDING) {
      ucp.request_free(request);
    }
    Endpoint& endpoint = Endpoint::from(opaque);
    endpoint.unflushed_puts.push_back(landed);
    transport->tend_soon(endpoint);
    return WEFT_PENDING;
  };
  return guarded([&] { return with_registration(local, Use::read, completion, start); });
}

void flush_puts(Endpoint& endpoint) {
  auto puts = std::make_unique<Completions>(std::exchange(endpoint.unflushed_puts, {}));
  const ucp_request_param_t notify = calling_back(on_flushed, puts.get());
  void* const request = endpoint.handle() == nullptr ? UCS_STATUS_PTR(UCS_ERR_NOT_CONNECTED)
                                                     : ucp.ep_flush_nbx(endpoint.handle(), &notify);
  if (UCS_PTR_IS_PTR(request)) {
    std::ignore = puts.release();
  } else {
    complete_all(*puts, UCS_PTR_STATUS(request));
  }
}

weft_status get(weft_endpoint* opaque, weft_remote_region* region, uint64_t address, weft_run local,
                weft_completion* completion) {
  if (endangers_target(opaque)) {
    return WEFT_DECLINED;
  }
  const auto start = [&](ucp_request_param_t& parameters, weft_completion* got) {
    call_back(parameters, on_got, got);
    return started(ucp.get_nbx(live_handle(opaque), local.base, local.size, address, key_of(region),
                               &parameters),
                   "start a get");
  };
  return guarded([&] { return with_registration(local, Use::written, completion, start); });
}

weft_status atomic(weft_endpoint* opaque, weft_remote_region* region, uint64_t address,
                   const weft_atomic* update, weft_completion* completion) {
  return guarded([&] {
    // To compare and swap, UCX takes the old value as the operand and the new one in the reply.
    const bool compares = update->operation == WEFT_ATOMIC_COMPARE_SWAP;
    const ucp_atomic_op_t unconditional =
        update->operation == WEFT_ATOMIC_ADD ? UCP_ATOMIC_OP_ADD : UCP_ATOMIC_OP_SWAP;
    auto flight = std::make_unique<AtomicInFlight>(
        AtomicInFlight{word_of(compares ? update->compare : update->operand, update->width),
                       word_of(update->operand, update->width), *update, completion});
    ucp_request_param_t fetching = calling_back(on_atomic_done, flight.get());
    fetching.op_attr_mask |= UCP_OP_ATTR_FIELD_DATATYPE | UCP_OP_ATTR_FIELD_REPLY_BUFFER;
    fetching.datatype = ucp_dt_make_contig(update->width);
    fetching.reply_buffer = &flight->reply;
    const weft_status status = started(
        ucp.atomic_op_nbx(live_handle(opaque), compares ? UCP_ATOMIC_OP_CSWAP : unconditional,
                          &flight->operand, 1, address, key_of(region), &fetching),
        "start an atomic update");
    if (status == WEFT_PENDING) {
      std::ignore = flight.release();
    } else {
      flight->store_result();
    }
    return status;
  });
}

}  // namespace weft::ucx
