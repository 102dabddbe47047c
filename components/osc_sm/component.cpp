// osc_sm: one-sided communication by loads and stores, for a window that every rank can map.
#include <weft/osc/shared_locks.hpp>
#include <weft/osc/table.hpp>

namespace weft::osc_sm {
namespace {

/// Every rank reaches the same verdict without communicating.
weft_communicator* mappable(const weft_osc_setup& setup) {
  if (setup.dynamic != 0) {
    fail(WEFT_DECLINED, "the window is dynamic");
  }
  if (!on_one_node(setup.communicator)) {
    fail(WEFT_DECLINED, "the ranks are on several nodes");
  }
  for (int rank = 0; rank < host->communicators->ranks(setup.communicator); ++rank) {
    if (setup.members[rank].size != 0 && setup.members[rank].shareable == 0) {
      fail(WEFT_DECLINED, "rank {}'s memory is not from MPI_Alloc_mem or MPI_Win_allocate", rank);
    }
  }
  return setup.communicator;
}

/// Every operation is over when its call returns, but for stores that the CPU still holds back.
class Window {
 public:
  explicit Window(const weft_osc_setup& setup)
      : communicator_(mappable(setup)), locks_(communicator_) {
    bool mapped = locks_.usable();
    for (int rank = 0; mapped && rank < host->communicators->ranks(communicator_); ++rank) {
      const weft_osc_member& member = setup.members[rank];
      void* view = nullptr;
      if (member.size != 0) {
        view = mappings_.emplace_back(try_map(member.shared, member.size)).get();
        mapped = view != nullptr;
      }
      distances_.push_back(reinterpret_cast<std::uintptr_t>(view) - member.address);
    }
    if (first_to_object(communicator_, mapped) >= 0) {
      fail(WEFT_DECLINED, "the ranks cannot all map each other's memory");
    }
  }

  /// The core calls these on dynamic windows only.
  weft_status attach(weft_run /*memory*/) { return WEFT_ERR_INTERN; }
  weft_status detach(weft_run /*memory*/) { return WEFT_ERR_INTERN; }

  void put(const weft_buffer* origin, const weft_osc_target* target, weft_completion* /*unused*/) {
    stores_.add();
    copy_locally(*origin, view(*target));
  }

  void get(const weft_buffer* origin, const weft_osc_target* target, weft_completion* /*unused*/) {
    copy_locally(view(*target), *origin);
  }

  /// Even one element takes the lock: a CPU atomic would not be atomic against a vector's update.
  void update(const weft_osc_update* update, const weft_osc_target* target,
              weft_completion* /*unused*/) {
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

 private:
  weft_buffer view(const weft_osc_target& target) const {
    return displaced(target.buffer, distances_[target.rank]);
  }

  /// By rank: what turns one of its addresses into ours.
  std::vector<std::uint64_t> distances_;
  PendingStores stores_;
  weft_communicator* communicator_;
  SharedLocks locks_;
  std::vector<Mapping> mappings_;
};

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
};

}  // namespace
}  // namespace weft::osc_sm

const weft_component* weft_describe_component() {
  return &weft::osc_sm::component;
}
