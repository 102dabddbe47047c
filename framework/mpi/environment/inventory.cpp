// Going through the tables of handles, for the message layer below them.
#include "mpi/environment/inventory.hpp"

#include "mpi/base/requests.hpp"
#include "mpi/communicator/communicator.hpp"
#include "mpi/request/freed.hpp"
#include "mpi/window/window.hpp"
#include "p2p/waiting/statements.hpp"

namespace weft {
namespace {

class HandleInventory final : public Inventory {
 public:
  std::vector<const Request*> held_requests() const override {
    std::vector<const Request*> requests;
    for (MPI_Request handle : request_handles.live()) {
      requests.push_back(request_handles.find(handle));
    }
    return requests;
  }

  std::vector<const Request*> freed_requests() const override { return all_freed(); }

  void add_held_locks(Folding& locks) const override {
    for (MPI_Win handle : window_handles.live()) {
      for (const WaitRecord& lock : Window::from(handle).held_locks()) {
        locks.add(lock);
      }
    }
  }

  const Owner& user_of(const Owner& communicator) const override {
    for (MPI_Win handle : window_handles.live()) {
      if (const Window& window = Window::from(handle); &window.communicator() == &communicator) {
        return window;
      }
    }
    return communicator;
  }
};

constinit const HandleInventory handle_inventory;

}  // namespace

void offer_inventory() {
  inventory = &handle_inventory;
}

}  // namespace weft
