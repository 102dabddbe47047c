// An osc in front of the window's own. A result may arrive at any time before its operation is
// completed, which a checksum could not tell from a store of the program's. So it arrives in a
// place of ours, and is copied from there.
#include "mpi/window/lending_osc.hpp"

#include <algorithm>
#include <list>
#include <map>
#include <weft/osc/bounds.hpp>

#include "mca/answers.hpp"
#include "mpi/datatype/datatype.hpp"
#include "mpi/diagnosis/diagnosis.hpp"
#include "mpi/window/front_osc.hpp"
#include "mpi/window/loans.hpp"
#include "runtime/progress/gate.hpp"

namespace weft {
namespace {

/// The operations of one window that no call has completed. A request may outlast the window.
struct Unfinished {
  /// The target, and the operation's number.
  using Key = std::pair<int, std::uint64_t>;

  std::map<Key, std::list<Loan>> loans;
  /// By target: of one that has no request, for the call that completes it.
  std::map<int, Error> failures;
};

/// Where the osc puts one result. It lives until the osc has said that the result is there.
class Landing : public weft_completion {
 public:
  /// For `size` packed bytes, as items of `element`. `next` may be null.
  Landing(const weft_buffer& result, Count size, const weft_datatype& element,
          weft_completion* next, int rank, Unfinished& window)
      : weft_completion{arrive},
        result_(result),
        layout_(result_.layout),
        bytes_(size / element.size * element.extent),
        place_{bytes_.data(), size / element.size, &element},
        next_(next),
        rank_(rank),
        window_(window) {}

  const weft_buffer& place() const { return place_; }

  /// Takes what the osc has answered, and returns what the core is to hear.
  static weft_status follow(std::unique_ptr<Landing> landing, weft_status status) {
    if (status == WEFT_OK) {
      Loan::deliver(Buffer(landing->place_), landing->result_);
    }
    if (status != WEFT_PENDING) {
      return status;
    }
    return landing.release()->next_ != nullptr ? WEFT_PENDING : WEFT_OK;
  }

 private:
  static void arrive(weft_completion* self, weft_status status) {
    const std::unique_ptr<Landing> landing(static_cast<Landing*>(self));
    if (status == WEFT_OK) {
      or_fatal([&] { Loan::deliver(Buffer(landing->place_), landing->result_); });
    }
    if (landing->next_ != nullptr) {
      landing->next_->done(landing->next_, status);
    } else if (status != WEFT_OK) {
      or_fatal(
          [&] { landing->window_.failures.try_emplace(landing->rank_, status, last_reason()); });
    }
  }

  Buffer result_;
  Ref<const Layout> layout_;
  std::vector<std::byte> bytes_;
  weft_buffer place_;
  weft_completion* next_;
  int rank_;
  Unfinished& window_;
};

bool share_addresses(const weft_buffer& one, const weft_buffer& other) {
  return bounds_of(one).low < bounds_of(other).high && bounds_of(other).low < bounds_of(one).high;
}

/// A result's buffer may have more items than arrive, and the rest need not even exist.
weft_buffer filled_part(weft_buffer result, const weft_osc_target& target) {
  if (result.type->size != 0) {
    result.count = std::min<Count>(result.count, packed_size(target.buffer) / result.type->size);
  }
  return result;
}

class LendingOsc {
 public:
  LendingOsc(const Window& window, const weft_osc& osc, weft_osc_window* state)
      : window_(window), behind_(osc, state) {}

  weft_status attach(weft_run memory) { return behind_.relay<&weft_osc::attach>(memory); }
  weft_status detach(weft_run memory) { return behind_.relay<&weft_osc::detach>(memory); }

  weft_status put(const weft_buffer* origin, const weft_osc_target* target,
                  weft_completion* completion) {
    const weft_status status = start<&weft_osc::put>(origin, target, completion);
    if (status <= WEFT_OK) {
      lend(target->rank, completion).emplace_back(window_, target->rank, Role::origin, *origin);
    }
    return status;
  }

  weft_status get(const weft_buffer* origin, const weft_osc_target* target,
                  weft_completion* completion) {
    auto landing = std::make_unique<Landing>(*origin, packed_size(target->buffer), Datatype::byte(),
                                             completion, target->rank, *unfinished_);
    const weft_status answer = start<&weft_osc::get>(&landing->place(), target, landing.get());
    const weft_status status = Landing::follow(std::move(landing), answer);
    if (status <= WEFT_OK) {
      lend(target->rank, completion)
          .emplace_back(window_, target->rank, Role::result, filled_part(*origin, *target));
    }
    return status;
  }

  weft_status update(const weft_osc_update* asked, const weft_osc_target* target,
                     weft_completion* completion) {
    const weft_status status = asked->result != nullptr
                                   ? fetch(*asked, *target, completion)
                                   : start<&weft_osc::update>(asked, target, completion);
    if (status > WEFT_OK) {
      return status;
    }
    Loans& loans = lend(target->rank, completion);
    const auto add = [&](Role role, const weft_buffer& buffer) {
      // Programs fetch into the very place of an operand.
      if (role == Role::result || asked->result == nullptr ||
          !share_addresses(buffer, *asked->result)) {
        loans.emplace_back(window_, target->rank, role, buffer);
      }
    };
    if (asked->operand != nullptr) {
      add(Role::origin, *asked->operand);
    }
    if (asked->compare != nullptr) {
      add(Role::compare, {const_cast<void*>(asked->compare), 1, target->buffer.type});
    }
    if (asked->result != nullptr) {
      add(Role::result, filled_part(*asked->result, *target));
    }
    return status;
  }

  weft_status flush(int rank) { return complete_rank<&weft_osc::flush>(rank); }
  weft_status flush_local(int rank) { return complete_rank<&weft_osc::flush_local>(rank); }
  weft_status fence() { return complete_all<&weft_osc::fence>(); }
  weft_status lock(int rank, weft_osc_lock kind) {
    return behind_.relay<&weft_osc::lock>(rank, kind);
  }
  weft_status unlock(int rank, weft_osc_lock kind) {
    return complete_rank<&weft_osc::unlock>(rank, kind);
  }
  weft_status lock_all() { return behind_.relay<&weft_osc::lock_all>(); }
  weft_status unlock_all() { return complete_all<&weft_osc::unlock_all>(); }
  weft_status complete() { return complete_all<&weft_osc::complete>(); }
  weft_status member(int rank, weft_osc_member* member) {
    return behind_.relay<&weft_osc::member>(rank, member);
  }

 private:
  using Role = Loan::Role;
  using Loans = std::list<Loan>;

  template <auto entry, class... Arguments>
  weft_status complete_rank(int rank, Arguments... arguments) {
    take_back(rank);
    return with_failure(rank, behind_.relay<entry>(rank, arguments...));
  }
  template <auto entry>
  weft_status complete_all() {
    take_back(WEFT_OSC_ALL_RANKS);
    return with_failure(WEFT_OSC_ALL_RANKS, behind_.relay<entry>());
  }

  weft_status with_failure(int rank, weft_status status) {
    std::erase_if(unfinished_->failures, [&](const auto& each) {
      const bool is_due = rank == WEFT_OSC_ALL_RANKS || each.first == rank;
      status = is_due ? record_reason(each.second.error_class(), each.second.what()) : status;
      return is_due;
    });
    return status;
  }

  template <auto entry, class Subject>
  weft_status start(const Subject* subject, const weft_osc_target* target,
                    weft_completion* completion) {
    return behind_.relay<entry, WEFT_PENDING>(subject, target, completion);
  }

  weft_status fetch(weft_osc_update update, const weft_osc_target& target,
                    weft_completion* completion) {
    auto landing = std::make_unique<Landing>(*update.result, packed_size(target.buffer),
                                             *update.result->type->element, completion, target.rank,
                                             *unfinished_);
    update.result = &landing->place();
    const weft_status answer = start<&weft_osc::update>(&update, &target, landing.get());
    return Landing::follow(std::move(landing), answer);
  }

  /// For the buffers of a new operation.
  Loans& lend(int rank, const weft_completion* request) {
    const Unfinished::Key key{rank, ++operations_};
    if (request != nullptr) {
      check_at_end(*request, [unfinished = unfinished_, key] {
        if (const auto operation = unfinished->loans.extract(key)) {
          std::ranges::for_each(operation.mapped(), &Loan::check);
        }
      });
    }
    return unfinished_->loans[key];
  }

  /// Comes before the osc lets other ranks go on. When MPI_Finalize closes a window, the buffers
  /// of an epoch that was left open may be gone.
  void take_back(int rank) {
    auto& loans = unfinished_->loans;
    const bool all = rank == WEFT_OSC_ALL_RANKS;
    const auto first = all ? loans.begin() : loans.lower_bound({rank, 0});
    const auto last = all ? loans.end() : loans.lower_bound({rank + 1, 0});
    for (auto each = first; each != last && std::string_view(current_call).starts_with("MPI_Win_");
         ++each) {
      std::ranges::for_each(each->second, &Loan::check);
    }
    loans.erase(first, last);
  }

  const Window& window_;
  std::uint64_t operations_ = 0;
  std::shared_ptr<Unfinished> unfinished_ = std::make_shared<Unfinished>();
  OscBehind behind_;
};

}  // namespace

void check_loans_to_osc(const Window& window, weft_osc& table, weft_osc_window*& state) {
  put_in_front<LendingOsc>(window, table, state);
}

}  // namespace weft
