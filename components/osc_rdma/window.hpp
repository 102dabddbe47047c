// A window over any btl. Its methods are the entries of weft_osc.
#pragma once

#include <optional>
#include <thread>
#include <weft/osc/long_copies.hpp>
#include <weft/osc/shared_locks.hpp>

#include "areas.hpp"
#include "btl_atomics.hpp"
#include "message_locks.hpp"

namespace weft::osc_rdma {

/// The component's parameters, as `open` has read them.
struct Settings {
  bool direct = false;
  std::int64_t message_limit = 0;
  bool long_messages = false;
};
inline constinit Settings settings;

class Window : private weft_listener, private weft_failure_watch {
 public:
  explicit Window(const weft_osc_setup& setup);
  Window(const Window&) = delete;
  Window& operator=(const Window&) = delete;
  ~Window();

  void attach(weft_run memory) { areas_.attach(memory); }
  void detach(weft_run memory) { areas_.detach(memory); }

  weft_status put(const weft_buffer* origin, const weft_osc_target* target,
                  weft_completion* completion);
  weft_status get(const weft_buffer* origin, const weft_osc_target* target,
                  weft_completion* completion);
  weft_status update(const weft_osc_update* update, const weft_osc_target* target,
                     weft_completion* completion);

  void flush(int rank);
  void flush_local(int rank);
  weft_status fence();
  void lock(int rank, weft_osc_lock kind);
  void unlock(int rank, weft_osc_lock kind);
  void lock_all();
  void unlock_all();
  void complete();
  void member(int rank, weft_osc_member* member) { *member = areas_.only_area_of(rank).facts; }

 private:
  Terms agree_on_terms(const weft_osc_setup& setup);
  void try_btl_atomics();
  void stop_serving();
  void note_deaths();
  weft_status move(const Access& access, const weft_osc_target& target,
                   weft_completion* completion);
  weft_status move_run(const Access& access, weft_access* memory, const weft_osc_target& target,
                       weft_completion* completion);
  weft_status update_by_owner(const weft_osc_update& update, const weft_osc_target& target,
                              weft_completion* completion);
  weft_status send(const Access& access, const weft_osc_target& target,
                   weft_completion* completion);
  void serve_while_spinning(int rank) const;
  void receive_message(int source, Tag tag, const std::byte* payload, std::size_t size);
  void tell_of_absence(Partner& origin) const;
  void receive_record(int source, Partner& partner, const Record& record, const std::byte* body);

  weft_communicator* communicator_;
  int self_;
  bool alone_;
  bool dynamic_;
  /// A thread that is surely the program's. Any other is taken for the progress thread.
  std::thread::id creator_ = std::this_thread::get_id();
  /// These serve where they can be had.
  std::optional<SharedLocks> shared_locks_;
  Terms terms_;
  bool shares_long_copies_;
  PendingStores stores_;
  LongCopies copies_;
  Partners partners_;
  Areas areas_;
  std::optional<BtlAtomics> btl_atomics_;
  MessageLocks message_locks_;
  /// So many of the process's failed peers have been seen to.
  std::size_t deaths_noted_ = 0;
};

}  // namespace weft::osc_rdma
