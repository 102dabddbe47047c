// Each rank proposes its best component. Where they differ, all give up the highest proposal.
#include "mpi/collective/common_candidates.hpp"

#include <algorithm>
#include <climits>
#include <exception>
#include <tuple>
#include <weft/agreement.hpp>

#include "mpi/group/identifier.hpp"
#include "runtime/peers/opening.hpp"
#include "runtime/progress/set_up.hpp"

namespace weft {
namespace {

struct Proposal {
  static constexpr Context nothing = 0;

  std::int32_t failed = 0;
  std::int32_t priority = INT_MIN;
  Context name = nothing;

  auto order() const { return std::tuple(failed, priority, name); }
};

}  // namespace

const Candidate* CommonCandidates::first_untried() {
  const std::span<Candidate> all = load_candidates(framework_);
  for (Candidate& candidate : all.subspan(above_ != nullptr ? above_ - all.data() + 1 : 0)) {
    if (std::ranges::count(tried_, derive_id(0, candidate.name)) == 0 &&
        open_component(candidate)) {
      return &candidate;
    }
  }
  return nullptr;
}

const Candidate* CommonCandidates::next() {
  if (communicator_ == nullptr) {
    const Candidate* own = first_untried();
    tried_.push_back(own != nullptr ? derive_id(0, own->name) : Proposal::nothing);
    return own;
  }
  while (true) {
    const Candidate* own = nullptr;
    std::exception_ptr failure;
    try {
      own = first_untried();
    } catch (const std::exception&) {
      failure = std::current_exception();
    }
    const Proposal mine = own != nullptr ? Proposal{0, own->priority, derive_id(0, own->name)}
                                         : Proposal{.failed = failure ? 1 : 0};
    const std::vector<Proposal> all = gather_unless_alike(communicator_, mine);
    const Proposal highest = std::ranges::max(all, {}, &Proposal::order);
    if (highest.failed != 0) {
      fail_together(communicator_, [&] {
        if (failure) {
          std::rethrow_exception(failure);
        }
      });
    }
    tried_.push_back(highest.name);
    if (std::ranges::count(all, highest.name, &Proposal::name) == std::ssize(all)) {
      return own;
    }
    if (mine.name == highest.name) {
      passed_over_ += fmt::format("; {} is not open on every rank", own->name);
    }
  }
}

}  // namespace weft
