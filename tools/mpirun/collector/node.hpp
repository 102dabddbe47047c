// A collector's work: it keeps the board of one job's ranks on one node, tells the root when they
// stand still or come to grief, and answers its questions.
#pragma once

#include <chrono>
#include <memory>

#include "collector/attendance.hpp"
#include "collector/wire/stream.hpp"
#include "machine/mailbox.hpp"
#include "machine/signals.hpp"
#include "watch/board.hpp"
#include "watch/node_jobs.hpp"

namespace weft::mpirun {

/// It lives until the process ends, like the threads that do its slow work.
class Node {
 public:
  /// `own_root` leads to the root in this process, if there is one.
  Node(collector::Charge charge, Descriptor starter, Descriptor own_root);

  /// Tells the starter where the collector is.
  void introduce(const std::string& own_root_address);
  /// Waits for half a second at most. Returns false once there is nothing left to do.
  bool serve(Signals& signals);
  bool starter_has_gone() { return attendance_.all().front().presence == Attendee::Presence::gone; }
  bool has_had_mishap() const { return mishap_.has_value(); }
  /// Closes the connection to the root.
  void leave() { lose_root(); }

 private:
  using Clock = std::chrono::steady_clock;

  void on_word(Attendee& attendee, collector::Word word, WireReader& rest);
  void pass_on(const Plea& plea);
  void on_end(Attendee& attendee);
  void note_end(int rank);
  void note_death(Attendee& attendee);
  void on_fates(const Fates& fates);
  void on_execution(const Execution& execution);
  void on_mishap(Mishap mishap);
  void on_question(const Question& question);
  void on_order(Order order);
  void on_printout(const Printout& printout);
  void seek_root(std::uint64_t run, std::string address);
  void lose_root();

  NodeJob as_watched();
  Answer read_board(std::uint64_t question, bool with_ranks);
  /// What these return may be called in any thread.
  std::function<Answer()> picture_taker(const PictureRequest& request);
  std::function<Answer()> profile_reader();
  void answer_later(std::uint64_t question, std::function<Answer()> work);
  void note_if_over();
  void tell_mishap();
  void tell_state();
  void let_ranks_go();
  bool is_done();

  const collector::Charge charge_;
  std::shared_ptr<Board> board_;
  Attendance attendance_;
  Mailbox mailbox_;
  MessageStream root_;
  std::string root_address_;
  NodeState told_;
  /// Ranks whose end the root has yet to hear of.
  std::vector<int> ended_;
  std::vector<int> dead_;
  /// Those that came before the root's address.
  std::vector<Plea> early_pleas_;
  Clock::time_point next_look_;
  /// Since when a rank has been waiting for the root, and since when no rank has been in MPI.
  std::optional<Clock::time_point> holding_since_;
  std::optional<Clock::time_point> empty_since_;
  /// When this process last got SIGTERM.
  std::optional<Clock::time_point> terminated_at_;
  /// The first.
  std::optional<Mishap> mishap_;
  bool has_said_hello_ = false;
  bool is_ending_ = false;
  /// The last profiles, if any, have been sent too.
  bool is_over_ = false;
  bool is_released_ = false;
  bool is_dismissed_ = false;
  bool has_lost_root_ = false;
};

}  // namespace weft::mpirun
