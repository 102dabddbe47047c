// Puts, gets and atomic updates: every check is made here, before the osc sees the operation.
#include <weft/osc/bounds.hpp>

#include "calls/window.hpp"
#include "mpi/base/requests.hpp"
#include "mpi/operation/operation.hpp"
#include "mpi/window/direct_access.hpp"
#include "mpi/window/window_request.hpp"

namespace weft::calls {
namespace {

[[noreturn, gnu::cold]] void refuse_range(Window& window, int rank, Count displacement,
                                          Bounds bytes) {
  if (window.memory.flavor() == MPI_WIN_FLAVOR_DYNAMIC) {
    fail(MPI_ERR_RMA_RANGE, "the target at {:#x} lies outside rank {}'s address space",
         displacement, rank);
  }
  const std::uint64_t size = window.member(rank).size;
  if (bytes.high == std::numeric_limits<Count>::max()) {
    fail(MPI_ERR_RMA_RANGE,
         "the target at displacement {} lies far outside rank {}'s window of {} bytes",
         displacement, rank, size);
  }
  fail(MPI_ERR_RMA_RANGE, "bytes {}..{} lie outside rank {}'s window of {} bytes", bytes.low,
       bytes.high, rank, size);
}

/// A target of no bytes may lie anywhere.
[[gnu::noinline]] void require_within(Window& window, int rank, Count displacement, Count count,
                                      const Datatype& type) {
  const weft_osc_member& member = window.member(rank);
  Count offset = 0;
  Count size = 0;
  if (__builtin_mul_overflow(count, type.size, &size)) [[unlikely]] {
    fail(MPI_ERR_COUNT, "target_count {} makes more bytes than can be counted", count);
  }
  if (__builtin_mul_overflow(displacement, member.displacement_unit, &offset)) [[unlikely]] {
    offset = std::numeric_limits<Count>::max();
  }
  const Bounds bytes = bounds_of(offset, count, type);
  if ((bytes.low < 0 || bytes.high > static_cast<Count>(member.size)) && size != 0) [[unlikely]] {
    refuse_range(window, rank, displacement, bytes);
  }
}

[[gnu::always_inline]] inline weft_osc_target checked_target(Window& window, const Remote& remote) {
  const weft_osc_member& member = window.member(remote.rank);
  const Datatype& type = remote.type;
  std::uint64_t offset = 0;
  // Items of a predefined type start at their address, and are too small to overflow.
  const bool plainly_within =
      !__builtin_mul_overflow(static_cast<std::uint64_t>(remote.displacement),
                              static_cast<std::uint64_t>(member.displacement_unit), &offset) &&
      type.id != 0 && remote.count <= std::numeric_limits<int>::max() && offset <= member.size &&
      static_cast<std::uint64_t>(remote.count * type.extent) <= member.size - offset;
  if (!plainly_within) [[unlikely]] {
    require_within(window, remote.rank, remote.displacement, remote.count, type);
  }
  return {{reinterpret_cast<void*>(member.address + offset), remote.count, &type}, remote.rank};
}

inline void require_fit(const weft_buffer& from, const char* source, const weft_buffer& to,
                        const char* destination) {
  if (packed_size(from) > packed_size(to)) [[unlikely]] {
    fail(MPI_ERR_TRUNCATE, "the {} buffer has {} bytes, but the {} buffer takes only {}", source,
         packed_size(from), destination, packed_size(to));
  }
}

[[gnu::cold]] void require_same_element_or_none(const weft_buffer& local, const char* role,
                                                const weft_buffer& target) {
  if (packed_size(local) == 0 || packed_size(target) == 0) {
    return;
  }
  const auto element = [](const weft_datatype* type) {
    return type->element != nullptr ? Datatype::of(*type->element).label() : "several types";
  };
  fail(MPI_ERR_TYPE, "the {} is made of {} and the target of {}; they must be of one type", role,
       element(local.type), element(target.type));
}

inline void require_same_element(const weft_buffer& local, const char* role,
                                 const weft_buffer& target) {
  if (local.type->element != target.type->element || local.type->element == nullptr) [[unlikely]] {
    require_same_element_or_none(local, role, target);
  }
}

inline void require_predefined(const Datatype& type) {
  if (type.predefined == nullptr) [[unlikely]] {
    fail(MPI_ERR_TYPE, "the datatype must be predefined, and {} is not", type.label());
  }
}

inline void require_element(const void* base, const Datatype& type, const char* argument) {
  if (is_special_address(base)) [[unlikely]] {
    check_unusual_buffer(base, 1, type, argument);
  }
}

template <Direction direction>
[[gnu::always_inline]] inline weft_status transfer(Window& window, const Local& local,
                                                   const Remote& remote,
                                                   weft_completion* completion = nullptr) {
  if (remote.rank == MPI_PROC_NULL) [[unlikely]] {
    return WEFT_OK;
  }
  constexpr bool putting = direction == Direction::put;
  const weft_buffer origin = local.checked("origin_addr");
  const weft_osc_target target = checked_target(window, remote);
  const weft_buffer& source = putting ? origin : target.buffer;
  require_fit(source, putting ? "origin" : "target", putting ? target.buffer : origin,
              putting ? "target" : "origin");
  window.epochs.admit(remote.rank);
  if (packed_size(source) == 0) [[unlikely]] {
    return WEFT_OK;
  }
  constexpr auto entry = putting ? &weft_osc::put : &weft_osc::get;
  if (putting) {
    window.stores.add();
  }
  return window.call<entry>(&origin, &target, completion);
}

/// The functions that follow a direct attempt take their arguments one by one, so that the attempt
/// keeps its own in registers.
template <Direction direction>
[[gnu::noinline]] void transfer_by_osc(const void* base, Count count, const Datatype& type,
                                       int rank, Count displacement, Count target_count,
                                       const Datatype& target_type, Window& window) {
  transfer<direction>(window, {base, count, type}, {rank, displacement, target_count, target_type});
}

/// What an atomic call asks for. It always has an operand, which MPI_NO_OP ignores.
struct Update {
  const Operation& operation;
  const Local* operand;
  const Local* result = nullptr;
};

/// A predefined operation need not be defined for elements that it is never applied to.
[[gnu::cold]] void require_nothing_to_apply(const Update& asked, const Remote& remote) {
  const auto empty = [](Count count, const Datatype& type) { return count == 0 || type.size == 0; };
  const bool idle =
      empty(remote.count, remote.type) || empty(asked.operand->count, asked.operand->type);
  if (asked.operation.user_defined != 0 || !idle) {
    asked.operation.require_accumulate(remote.type);
  }
}

[[gnu::always_inline]] inline weft_status update(Window& window, const Update& asked,
                                                 const Remote& remote,
                                                 weft_completion* completion = nullptr) {
  if (!asked.operation.suits(remote.type)) [[unlikely]] {
    require_nothing_to_apply(asked, remote);
  }
  if (remote.rank == MPI_PROC_NULL) [[unlikely]] {
    return WEFT_OK;
  }
  const weft_osc_target target = checked_target(window, remote);
  weft_osc_update checked{&asked.operation, nullptr, nullptr, nullptr};
  weft_buffer operand;
  weft_buffer result;
  if (asked.operation.id != WEFT_OP_NO_OP) {
    operand = asked.operand->checked("origin_addr");
    require_same_element(operand, "origin", target.buffer);
    require_fit(operand, "origin", target.buffer, "target");
    checked.operand = packed_size(operand) != 0 ? &operand : nullptr;
  }
  if (asked.result != nullptr) {
    result = asked.result->checked("result_addr");
    require_same_element(result, "result", target.buffer);
    require_fit(target.buffer, "target", result, "result");
    checked.result = packed_size(target.buffer) != 0 ? &result : nullptr;
  }
  window.epochs.admit(remote.rank);
  if (checked.operand == nullptr) {
    if (checked.result == nullptr) {
      return WEFT_OK;
    }
    checked.operation = &Operation::from(MPI_NO_OP);
  } else {
    window.stores.add();
  }
  return window.call<&weft_osc::update>(&checked, &target, completion);
}

/// One element of a predefined type, which is all that each buffer holds.
[[gnu::noinline]] void update_element(const void* origin_addr, void* result_addr,
                                      const Datatype& type, int rank, Count displacement,
                                      const Operation& operation, Window& window,
                                      const void* compare_addr) {
  const Remote remote{rank, displacement, 1, type};
  require_predefined(type);
  operation.require_accumulate(remote.type);
  if (remote.rank == MPI_PROC_NULL) [[unlikely]] {
    return;
  }
  const weft_osc_target target = checked_target(window, remote);
  const bool has_operand = operation.id != WEFT_OP_NO_OP;
  if (has_operand) [[likely]] {
    require_element(origin_addr, remote.type, "origin_addr");
  }
  require_element(result_addr, remote.type, "result_addr");
  window.epochs.admit(remote.rank);
  const weft_buffer operand{const_cast<void*>(origin_addr), 1, &remote.type};
  const weft_buffer result{result_addr, 1, &remote.type};
  const weft_osc_update checked{&operation, has_operand ? &operand : nullptr, &result,
                                compare_addr};
  if (has_operand) {
    window.stores.add();
  }
  window.call<&weft_osc::update>(&checked, &target, nullptr);
}

[[gnu::noinline]] weft_status accumulate_to(const void* base, Count count, const Datatype& type,
                                            int rank, Count displacement, Count target_count,
                                            const Datatype& target_type, Window& window,
                                            const Operation& operation,
                                            weft_completion* completion) {
  if (operation.id == WEFT_OP_NO_OP) [[unlikely]] {
    fail(MPI_ERR_OP, "MPI_NO_OP is only for the calls that fetch, such as MPI_Get_accumulate");
  }
  const Local origin{base, count, type};
  return update(window, {operation, &origin}, {rank, displacement, target_count, target_type},
                completion);
}

weft_status fetch_and_accumulate(Window& window, const void* base, Count count, MPI_Datatype type,
                                 const Local& result, const Remote& remote,
                                 const Operation& operation, weft_completion* completion) {
  const bool ignored = operation.id == WEFT_OP_NO_OP;
  const Local origin{base, count,
                     ignored ? remote.type : Datatype::committed_from(type, "origin_datatype")};
  return update(window, {operation, &origin, &result}, remote, completion);
}

/// `start` begins the operation with the completion that it is given. The handle comes first, since
/// nothing may fail once the operation is under way.
template <class Start>
MPI_Request with_request(Window& window, int rank, Count items, const Datatype& type, Start start) {
  if (rank != MPI_PROC_NULL) {
    window.epochs.require_lock(rank);
  }
  window.pace();
  auto made = std::make_unique<WindowRequest>(window, rank, items, type);
  ComponentRequest& request = *made;
  MPI_Request handle = publish(std::move(made));
  try {
    Setbacks setbacks;
    setbacks.attempt([&] { request.started(start(request.completion())); });
    if (const Error* error = setbacks.first()) [[unlikely]] {
      request.set_failure(error->error_class(), error->what());
      request.started(WEFT_OK);
    }
  } catch (const std::exception&) {
    withdraw(handle, request);
    throw;
  }
  return handle;
}

}  // namespace

void put(const void* base, Count count, Datatype& type, int rank, Count displacement,
         Count target_count, Datatype& target_type, Window& win) {
  if (!transfer_directly<Direction::put>(win, {base, count, type},
                                         {rank, displacement, target_count, target_type})) {
    transfer_by_osc<Direction::put>(base, count, type, rank, displacement, target_count,
                                    target_type, win);
  }
}

void get(void* base, Count count, Datatype& type, int rank, Count displacement, Count target_count,
         Datatype& target_type, Window& win) {
  if (!transfer_directly<Direction::get>(win, {base, count, type},
                                         {rank, displacement, target_count, target_type})) {
    transfer_by_osc<Direction::get>(base, count, type, rank, displacement, target_count,
                                    target_type, win);
  }
}

void rput(const void* base, Count count, Datatype& type, int rank, Count displacement,
          Count target_count, Datatype& target_type, Window& win, MPI_Request& request) {
  request = with_request(win, rank, target_count, target_type, [&](weft_completion* completion) {
    return transfer<Direction::put>(win, {base, count, type},
                                    {rank, displacement, target_count, target_type}, completion);
  });
}

void rget(void* base, Count count, Datatype& type, int rank, Count displacement, Count target_count,
          Datatype& target_type, Window& win, MPI_Request& request) {
  request = with_request(win, rank, target_count, target_type, [&](weft_completion* completion) {
    return transfer<Direction::get>(win, {base, count, type},
                                    {rank, displacement, target_count, target_type}, completion);
  });
}

void accumulate(const void* base, Count count, Datatype& type, int rank, Count displacement,
                Count target_count, Datatype& target_type, Operation& op, Window& win) {
  const Remote remote{rank, displacement, target_count, target_type};
  if (op.id == WEFT_OP_NO_OP || !have_one_shape({base, count, type}, remote) ||
      !update_directly(win, {op, base}, remote)) {
    accumulate_to(base, count, type, rank, displacement, target_count, target_type, win, op,
                  nullptr);
  }
}

void raccumulate(const void* base, Count count, Datatype& type, int rank, Count displacement,
                 Count target_count, Datatype& target_type, Operation& op, Window& win,
                 MPI_Request& request) {
  request = with_request(win, rank, target_count, target_type, [&](weft_completion* completion) {
    return accumulate_to(base, count, type, rank, displacement, target_count, target_type, win, op,
                         completion);
  });
}

void get_accumulate(const void* base, Count count, MPI_Datatype type, void* result,
                    Count result_count, Datatype& result_type, int rank, Count displacement,
                    Count target_count, Datatype& target_type, Operation& op, Window& win) {
  const Local fetched{result, result_count, result_type};
  const Remote remote{rank, displacement, target_count, target_type};
  const bool alike = have_one_shape(fetched, remote) && !is_special_address(result) &&
                     (op.id == WEFT_OP_NO_OP ||
                      (count == target_count && datatype_handles.find(type) == &target_type));
  if (!alike || !update_directly(win, {op, base, result}, remote)) {
    fetch_and_accumulate(win, base, count, type, fetched, remote, op, nullptr);
  }
}

void rget_accumulate(const void* base, Count count, MPI_Datatype type, void* result,
                     Count result_count, Datatype& result_type, int rank, Count displacement,
                     Count target_count, Datatype& target_type, Operation& op, Window& win,
                     MPI_Request& request) {
  request = with_request(win, rank, target_count, target_type, [&](weft_completion* completion) {
    return fetch_and_accumulate(win, base, count, type, {result, result_count, result_type},
                                {rank, displacement, target_count, target_type}, op, completion);
  });
}

void fetch_and_op(const void* origin_addr, void* result_addr, Datatype& type, int rank,
                  Count displacement, Operation& op, Window& win) {
  if (is_special_address(result_addr) ||
      !update_directly(win, {op, origin_addr, result_addr}, {rank, displacement, 1, type})) {
    update_element(origin_addr, result_addr, type, rank, displacement, op, win, nullptr);
  }
}

void compare_and_swap(const void* origin_addr, const void* compare_addr, void* result_addr,
                      Datatype& type, int rank, Count displacement, Window& win) {
  if (!type.comparable()) [[unlikely]] {
    fail(MPI_ERR_TYPE, "{} is not a predefined integer, logical or byte type", type.label());
  }
  if (rank != MPI_PROC_NULL) {
    require_element(compare_addr, type, "compare_addr");
  }
  const Operation& replace = Operation::from(MPI_REPLACE);
  if (is_special_address(result_addr) ||
      !update_directly(win, {replace, origin_addr, result_addr, compare_addr},
                       {rank, displacement, 1, type})) {
    update_element(origin_addr, result_addr, type, rank, displacement, replace, win, compare_addr);
  }
}

}  // namespace weft::calls
