// osc_sm: one-sided communication by loads and stores, for a window that every rank can map.
#include <weft/agreement.hpp>
#include <weft/osc/long_copies.hpp>
#include <weft/osc/shared_locks.hpp>
#include <weft/osc/table.hpp>

namespace weft::osc_sm {
namespace {

constinit std::uint64_t operations = 0;

/// Every operation is over when its call returns, but for stores that the CPU still holds back.
class Window {
 public:
  /// Collective. Every rank reaches the same verdict.
  static std::string objection(const weft_osc_setup& setup) {
    if (setup.dynamic != 0) {
      return "the window is dynamic";
    }
    if (!on_one_node(setup.communicator)) {
      return "the ranks are on several nodes";
    }
    const int rank =
        first_to_object(setup.communicator, setup.own.size == 0 || setup.own.shareable != 0);
    if (rank >= 0) {
      return fmt::format("rank {}'s memory is not from MPI_Alloc_mem or MPI_Win_allocate", rank);
    }
    return {};
  }

  explicit Window(const weft_osc_setup& setup)
      : communicator_(setup.communicator),
        locks_(communicator_),
        parts_(gather_from_all(communicator_, Part{setup.own, locks_.place()})) {
    bool mapped = locks_.map(parts_[0].locks);
    for (int rank = 0; mapped && rank < std::ssize(parts_); ++rank) {
      const weft_osc_member& member = parts_[rank].member;
      void* view = nullptr;
      if (member.size != 0) {
        view = mappings_.emplace_back(try_map(member.shared, member.size)).get();
        mapped = view != nullptr;
      }
      views_.push_back({view, locks_.updating(rank)});
    }
    if (first_to_object(communicator_, mapped) >= 0) {
      fail(WEFT_DECLINED, "the ranks cannot all map each other's memory");
    }
  }

  const weft_osc_view* views() const { return views_.data(); }
  void member(int rank, weft_osc_member* member) { *member = parts_[rank].member; }

  /// The core calls these on dynamic windows only.
  weft_status attach(weft_run /*memory*/) { return WEFT_ERR_INTERN; }
  weft_status detach(weft_run /*memory*/) { return WEFT_ERR_INTERN; }

  void put(const weft_buffer* origin, const weft_osc_target* target, weft_completion* /*unused*/) {
    ++operations;
    stores_.add();
    copies_.put(*origin, view(*target), target->rank);
  }

  void get(const weft_buffer* origin, const weft_osc_target* target, weft_completion* /*unused*/) {
    ++operations;
    copies_.get(view(*target), *origin);
  }

  /// Even one element takes the lock: a CPU atomic would not be atomic against a vector's update.
  void update(const weft_osc_update* update, const weft_osc_target* target,
              weft_completion* /*unused*/) {
    ++operations;
    const SharedLocks::Updating updating(locks_, target->rank);
    if (update->operand != nullptr) {
      stores_.add();
    }
    update_locally(*update, view(*target));
  }

  void flush(int /*rank*/) { stores_.finish(); }
  void flush_local(int /*rank*/) {}

  /// Whoever sees this rank arrive at the barrier sees its earlier stores too.
  weft_status fence() {
    stores_.forget();
    return host->communicators->barrier(communicator_);
  }

  void lock(int rank, weft_osc_lock kind) { locks_.lock(rank, kind); }
  void unlock(int rank, weft_osc_lock kind) {
    stores_.forget();
    locks_.unlock(rank, kind);
  }
  void lock_all() { locks_.lock_all(); }
  void unlock_all() {
    stores_.forget();
    locks_.unlock_all();
  }

 private:
  /// What each rank brings. The locks are rank 0's.
  struct Part {
    weft_osc_member member;
    weft_shared locks;
  };

  weft_buffer view(const weft_osc_target& target) const {
    return displaced(target.buffer, reinterpret_cast<std::uintptr_t>(views_[target.rank].base) -
                                        parts_[target.rank].member.address);
  }

  std::vector<weft_osc_view> views_;
  PendingStores stores_;
  LongCopies copies_;
  weft_communicator* communicator_;
  SharedLocks locks_;
  std::vector<Part> parts_;
  std::vector<Mapping> mappings_;
};

constexpr std::array counters{
    weft_counter{"operations", WEFT_COUNTER_EVENTS,
                 "Puts, gets and updates that the core did not carry out by itself", &operations},
    missed_shortcuts_counter, streamed_puts_counter};

constexpr weft_component component{
    .size = sizeof(weft_component),
    .base_version = WEFT_BASE_VERSION,
    .framework_version = WEFT_OSC_VERSION,
    .version = {1, 0, 0},
    .framework = "osc",
    .name = "sm",
    .summary = "One-sided communication by loads and stores in shared memory",
    .priority = 100,
    .table = &osc_table<Window>,
    .open = open_with_host,
    .counters = counters.data(),
    .counter_count = counters.size(),
};

}  // namespace
}  // namespace weft::osc_sm

const weft_component* weft_describe_component() {
  return &weft::osc_sm::component;
}
