// An access takes the file's mutex, then its turn if the file has turns, then the system's lock. No
// thread waits for any of them with the gate held.
#include "atomic_mode.hpp"

#include <fcntl.h>

#include <weft/plugin.hpp>

#include "failure.hpp"

namespace weft::posix {
namespace {

class SystemLock {
 public:
  SystemLock(const File& file, const Claim& claim, Carrier& carrier)
      : file_(file), claim_(claim), carrier_(carrier) {
    carrier_.block([&] {
      // NFS may have no lock service, and its ranks do not depend on one.
      if (!apply(claim.purpose == Claim::Purpose::reading ? F_RDLCK : F_WRLCK) &&
          !(file.on_nfs && errno == ENOLCK)) {
        fail_with_file("lock, as atomic mode needs,", file.path);
      }
    });
  }
  SystemLock(const SystemLock&) = delete;
  ~SystemLock() {
    carrier_.block([&] { apply(F_UNLCK); });
  }

 private:
  bool apply(short type) const {
    const flock range{.l_type = type,
                      .l_whence = SEEK_SET,
                      .l_start = claim_.begin,
                      .l_len = claim_.end - claim_.begin};
    return TEMP_FAILURE_RETRY(fcntl(file_.descriptor.get(), F_OFD_SETLKW, &range)) == 0;
  }

  const File& file_;
  Claim claim_;
  Carrier& carrier_;
};

class OwnTurn {
 public:
  OwnTurn(Turns* turns, const Claim& claim) : turns_(turns) {
    if (turns_ != nullptr) {
      turns_->take(claim);
    }
  }
  OwnTurn(const OwnTurn&) = delete;
  ~OwnTurn() {
    if (turns_ != nullptr) {
      or_fatal([&] { turns_->give_back(); });
    }
  }

 private:
  Turns* turns_;
};

}  // namespace

void run_atomically(File& file, const Claim& claim, Carrier& carrier,
                    const std::function<void()>& access) {
  std::unique_lock only_thread(file.atomic_access, std::defer_lock);
  carrier.block([&] { only_thread.lock(); });
  const OwnTurn turn(file.mailbox.turns ? &*file.mailbox.turns : nullptr, claim);
  const SystemLock lock(file, claim, carrier);
  access();
}

}  // namespace weft::posix
