// Holding the ranks' collective calls against each other, by messages and with no waiting.
#pragma once

#include <weft/coll.h>

#include <deque>
#include <functional>
#include <memory>

#include "mpi/collective/summary.hpp"
#include "p2p/message/request.hpp"

namespace weft {

/// Completes once every rank has begun its own, and none has found a mistake.
class Comparison final : public Request, private weft_completion {
 public:
  /// Of the call in progress.
  static std::unique_ptr<Comparison> of_call(Communicator& communicator,
                                             const weft_coll_call& call);
  /// Compares nothing, and has a context of its own.
  static std::unique_ptr<Comparison> of_start(Communicator& communicator, Context context);
  /// Leaves it to end by itself, which finalizing waits for.
  static void leave(std::unique_ptr<Comparison> comparison);

  Comparison(Communicator& communicator, Context context);

  std::optional<WaitRecord> record() const override;

  /// Runs just after it completes, unless it was complete when made. It may destroy this.
  std::function<void()> on_end;

 private:
  enum class Stage : std::uint8_t { summaries, hearing_children, telling_parent, last };
  enum Tag : int { alike_tag, sent_tag, remote_tag, edges_tag, ready_tag, go_tag };

  /// A summary that is to come, and what it must agree with.
  struct Expectation : weft_completion {
    Comparison* comparison;
    Counterpart other;
    CallSummary own;
    CallSummary theirs;
  };

  void state_within_group(const weft_coll_call& call);
  void state_between_groups(const weft_coll_call& call);
  void state_blocks(const weft_coll_call& call);
  void state_graph(const weft_coll_call& call);
  void state_edges(const weft_coll_call& call);

  static Tag tag_for(const Counterpart& other);
  void tell(const Counterpart& other, const CallSummary& summary);
  void expect(const Counterpart& other, const CallSummary& own);
  void send(Peer& to, Tag tag, const Buffer& buffer);
  void receive(Peer& from, int rank, Tag tag, const Buffer& buffer, weft_completion& completion);
  /// One of the messages has ended. This may end the comparison.
  void count_down();
  void begin_next_stage();

  Communicator& communicator_;
  Context context_;
  Stage stage_ = Stage::summaries;
  /// The messages of this stage, and one more while it is being begun.
  int unfinished_ = 1;
  std::deque<CallSummary> told_;
  std::deque<Expectation> expected_;
};

}  // namespace weft
