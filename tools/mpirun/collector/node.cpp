// The collector's loop. Whatever may take long is done in a thread, so that the loop always
// answers.
#include "collector/node.hpp"

#include <algorithm>
#include <csignal>
#include <weft/naming.hpp>

#include "collector/wire/port.hpp"
#include "command/hosts.hpp"
#include "machine/streams.hpp"
#include "watch/background.hpp"

namespace weft::mpirun {
namespace {

using namespace std::chrono_literals;
using collector::Word;
using Presence = Attendee::Presence;

constexpr auto look_interval = 500ms;
/// For ranks that have yet to come when all others have left.
constexpr auto patience_for_ranks = 1s;
/// For a root that has yet to be reached when the ranks are waiting for it, or have gone.
constexpr auto patience_for_root = 3s;
/// A program may handle SIGTERM and go on, so the signal is only blamed for a mishap that follows
/// it.
constexpr auto aftermath_of_termination = 5s;

/// See NodeState. It is 0 if the rank may go on by itself.
std::uint64_t stillness_of(const RankSnapshot& rank) {
  if (!rank.running) {
    return rank.stage >= RankSnapshot::Stage::finalized ? 1 : 0;
  }
  if (!rank.standstill || rank.standstill->open_ended) {
    return 0;
  }
  const Standstill& still = *rank.standstill;
  return stable_hash(fmt::format("{} {} {} {}", still.number, still.frames_sent,
                                 still.frames_received, still.deaths_heard));
}

}  // namespace

Node::Node(collector::Charge charge, Descriptor starter, Descriptor own_root)
    : charge_(std::move(charge)),
      board_(std::make_shared<Board>(charge_.size)),
      attendance_(charge_.ranks, std::move(starter),
                  {[this](Attendee& attendee, Word word, WireReader& rest) {
                     on_word(attendee, word, rest);
                   },
                   [this](Attendee& attendee) { on_end(attendee); }}) {
  root_.attach(std::move(own_root));
}

void Node::introduce(const std::string& own_root_address) {
  const collector::Address address{board_->address(), attendance_.address(),
                                   stable_hash(random_token()), own_root_address};
  attendance_.all().front().answer(address.encode());
}

bool Node::serve(Signals& signals) {
  std::vector<pollfd> awaited{root_.awaited(),
                              {board_->requests(), POLLIN, 0},
                              {mailbox_.descriptor(), POLLIN, 0},
                              {signals.descriptor(), POLLIN, 0}};
  attendance_.add_awaited(awaited);
  poll(awaited.data(), awaited.size(), look_interval.count());

  while (const std::optional<int> number = signals.next()) {
    if (number == SIGTERM) {
      terminated_at_ = Clock::now();
    }
  }
  attendance_.advance();
  const auto read = [this](std::span<const std::byte> bytes) {
    const ToCollector message = decode_for_collector(bytes);
    if (const auto* question = std::get_if<Question>(&message)) {
      on_question(*question);
    } else if (const auto* order = std::get_if<Order>(&message)) {
      on_order(*order);
    } else if (const auto* fates = std::get_if<Fates>(&message)) {
      on_fates(*fates);
    } else if (const auto* execution = std::get_if<Execution>(&message)) {
      on_execution(*execution);
    } else {
      on_printout(std::get<Printout>(message));
    }
  };
  if (awaited[0].revents != 0 && root_.is_attached() && !root_.advance(read)) {
    lose_root();
  }
  if (awaited[1].revents != 0) {
    board_->answer_request();
  }
  mailbox_.run();

  std::ranges::for_each(attendance_.all(), &Attendee::tell);
  note_if_over();
  if (Clock::now() >= next_look_ || is_over_ || !dead_.empty()) {
    next_look_ = Clock::now() + look_interval / 2;
    tell_state();
  }
  let_ranks_go();
  return !is_done();
}

void Node::on_word(Attendee& attendee, Word word, WireReader& rest) {
  if (word == Word::root) {
    const auto run = rest.value<std::uint64_t>();
    seek_root(run, rest.text());
  } else if (word == Word::ask_for_root) {
    // An empty packet would pass for the socket's end.
    const std::string address = root_address_ + " ";
    attendee.answer(std::as_bytes(std::span(address)));
  } else if (word == Word::plea) {
    // What a rank has missed is waiting for it here.
    if (const Plea plea = Plea::decode(rest.block()); plea.kind != Plea::Kind::listen) {
      pass_on(plea);
    }
  } else if (word == Word::halted) {
    pass_on({.kind = Plea::Kind::crashed,
             .from = {charge_.job, static_cast<std::uint64_t>(attendee.rank)}});
    note_death(attendee);
  } else {
    ++attendee.unanswered;
    if (word != Word::leaving) {
      on_mishap(word == Word::terminated ? Mishap::termination : Mishap::failure);
    } else if (!std::exchange(attendee.is_leaving, true)) {
      note_end(attendee.rank);
    }
  }
}

void Node::pass_on(const Plea& plea) {
  has_said_hello_ ? root_.send(encode(plea)) : early_pleas_.push_back(plea);
}

void Node::on_end(Attendee& attendee) {
  if (attendee.is_leaving || attendee.is_dead) {
    return;
  }
  if (board_->is_resting(attendee.rank)) {
    note_end(attendee.rank);
  } else if (charge_.outlives_deaths) {
    note_death(attendee);
  } else {
    on_mishap(attendee.was_ended_by(SIGTERM) ? Mishap::termination : Mishap::death);
  }
}

void Node::note_end(int rank) {
  if (board_->is_resting(rank)) {
    board_->note_end(rank);
    ended_.push_back(rank);
  }
}

/// The root tells the ranks of this node too, so that it knows all that they have heard.
void Node::note_death(Attendee& attendee) {
  if (!std::exchange(attendee.is_dead, true)) {
    board_->note_death(attendee.rank);
    dead_.push_back(attendee.rank);
  }
}

void Node::on_fates(const Fates& fates) {
  for (Attendee& attendee : attendance_.all()) {
    if ((fates.hearer == Fates::everybody || fates.hearer == attendee.rank) &&
        attendee.presence != Presence::gone) {
      attendee.untold.insert(attendee.untold.end(), fates.fates.begin(), fates.fates.end());
    }
  }
}

void Node::on_execution(const Execution& execution) {
  for (Attendee& attendee : attendance_.all()) {
    if (execution.rank != Execution::everybody && execution.rank != attendee.rank) {
      continue;
    }
    if (attendee.presence == Presence::awaited) {
      // Nobody would accuse a rank that has yet to come, unless it has died on the way.
      attendee.presence = Presence::gone;
      note_death(attendee);
    } else if (!attendee.is_dead &&
               (execution.even_at_rest || !board_->is_resting(attendee.rank))) {
      attendee.kill();
    }
  }
}

void Node::on_mishap(Mishap mishap) {
  if (!mishap_) {
    const bool follows_termination =
        terminated_at_ && Clock::now() - *terminated_at_ < aftermath_of_termination;
    mishap_ = follows_termination ? Mishap::termination : mishap;
    tell_mishap();
  }
}

void Node::tell_mishap() {
  if (!mishap_ || !has_said_hello_) {
    return;
  }
  // If the launcher kills this process next, the root still has what the board showed.
  if (mishap_ != Mishap::failure && !is_released_) {
    root_.send(encode(picture_taker({})()));
  }
  root_.send(encode(*mishap_));
}

void Node::on_question(const Question& question) {
  for (const int rank : question.ended) {
    if (rank >= 0 && rank < charge_.size) {
      board_->note_end(rank);
    }
  }
  if (question.kind == Question::Kind::picture) {
    answer_later(question.number, picture_taker(question.picture));
  } else if (question.kind == Question::Kind::profiles) {
    answer_later(question.number, profile_reader());
  } else {
    root_.send(encode(read_board(question.number, question.kind == Question::Kind::snapshot)));
  }
}

void Node::on_order(Order order) {
  is_released_ |= order == Order::release;
  is_dismissed_ |= order == Order::dismiss;
  const auto first = std::ranges::find_if(attendance_.all(), &Attendee::may_use_mpi);
  if (order == Order::condemn && first != attendance_.all().end()) {
    board_->notice(first->rank).condemned = true;
  }
}

void Node::on_printout(const Printout& printout) {
  for (const Attendee& attendee : attendance_.all()) {
    const Descriptor stream = attendee.may_use_mpi() ? attendee.standard_error() : Descriptor();
    if (stream && write_all(stream.get(), printout.lines + "\n")) {
      return;
    }
  }
}

void Node::seek_root(std::uint64_t run, std::string address) {
  root_address_ = std::move(address);
  has_said_hello_ = true;
  root_.send(encode(Hello{charge_.job, run, charge_.size, own_host_name(), charge_.ranks}));
  for (const Plea& plea : std::exchange(early_pleas_, {})) {
    root_.send(encode(plea));
  }
  tell_mishap();
  const auto call = [this, address = root_address_] {
    mailbox_.post([this, socket = std::make_shared<Descriptor>(call_root(address))] {
      *socket && !has_lost_root_ ? root_.attach(std::move(*socket)) : lose_root();
    });
  };
  if (!root_.is_attached() && !in_background(call)) {
    lose_root();
  }
}

void Node::lose_root() {
  root_ = {};
  has_lost_root_ = true;
}

NodeJob Node::as_watched() {
  NodeJob job{charge_.job, 1, charge_.size, board_};
  for (const Attendee& attendee : attendance_.all()) {
    using Stage = RankSnapshot::Stage;
    const Stage stage = attendee.is_dead                         ? Stage::dead
                        : attendee.presence == Presence::awaited ? Stage::outside_mpi
                        : board_->is_resting(attendee.rank)      ? Stage::finalized
                                                                 : Stage::in_mpi;
    job.ranks.push_back({attendee.rank, &board_->notice(attendee.rank), attendee.pid, stage,
                         attendee.presence == Presence::awaited || attendee.may_use_mpi()});
  }
  return job;
}

Answer Node::read_board(std::uint64_t question, bool with_ranks) {
  Answer answer{.question = question, .stillness = 1};
  RankPicture read;
  for (const NodeRank& rank : as_watched().ranks) {
    read.rank = rank.rank;
    read.state = {rank.stage, rank.running, rank.notice->standstill()};
    const std::uint64_t stillness = stillness_of(read.state);
    if (stillness == 0) {
      return {.question = question};
    }
    answer.stillness = stable_hash(fmt::format("{} {}", answer.stillness, stillness)) | 1U;
    if (with_ranks) {
      answer.ranks.push_back(read);
    }
  }
  return answer;
}

std::function<Answer()> Node::picture_taker(const PictureRequest& request) {
  return [request, job = as_watched()] {
    return Answer{.question = Answer::last_picture,
                  .ranks = take_picture({&job, 1}, request).at(0).ranks};
  };
}

std::function<Answer()> Node::profile_reader() {
  return [this] { return Answer{.profiles = board_->profiles(charge_.ranks)}; };
}

void Node::answer_later(std::uint64_t question, std::function<Answer()> work) {
  const auto answer = [this, question, work = std::move(work)] {
    const auto done = std::make_shared<Answer>();
    try {
      *done = work();
    } catch (const std::exception&) {
      // Ranks may be waiting for this answer, so an empty one is better than none.
      *done = {};
    }
    done->question = question;
    mailbox_.post([this, done] {
      is_over_ |= done->question == Answer::last_profiles;
      root_.send(encode(std::move(*done)));
    });
  };
  if (!in_background(answer)) {
    answer();
  }
}

void Node::note_if_over() {
  bool some_are_awaited = false;
  for (const Attendee& attendee : attendance_.all()) {
    if (attendee.may_use_mpi()) {
      empty_since_.reset();
      return;
    }
    some_are_awaited |= attendee.presence == Presence::awaited;
  }
  empty_since_ = empty_since_.value_or(Clock::now());
  if (some_are_awaited && !mishap_ && Clock::now() - *empty_since_ < patience_for_ranks) {
    return;
  }
  if (std::exchange(is_ending_, true)) {
    return;
  }
  if (has_said_hello_ && mishap_ && mishap_ != Mishap::failure) {
    root_.send(encode(picture_taker({})()));
  }
  if (has_said_hello_ && charge_.is_profiled) {
    answer_later(Answer::last_profiles, profile_reader());
  } else {
    is_over_ = true;
  }
}

void Node::tell_state() {
  if (!has_said_hello_) {
    return;
  }
  NodeState state{read_board(0, false).stillness, std::exchange(ended_, {}), is_over_,
                  std::exchange(dead_, {})};
  if (state.stillness != told_.stillness || !state.ended.empty() || !state.dead.empty() ||
      is_over_ != told_.is_over) {
    root_.send(encode(state));
    told_ = std::move(state);
  }
}

/// Of the ranks that leave, only the last is held.
void Node::let_ranks_go() {
  bool is_holding = empty_since_.has_value();
  for (Attendee& attendee : attendance_.all()) {
    if (attendee.is_leaving ? !empty_since_ || is_dismissed_ : is_released_) {
      attendee.let_go();
    }
    is_holding |= attendee.unanswered > 0;
  }
  holding_since_ = is_holding ? holding_since_.value_or(Clock::now()) : decltype(holding_since_)();
  if (is_holding && !root_.is_attached() && Clock::now() - *holding_since_ > patience_for_root) {
    lose_root();
  }
}

/// Without a root a collector is of no use. Its end answers all ranks, which keep the board.
bool Node::is_done() {
  const bool needs_dismissal = charge_.is_profiled && !is_dismissed_;
  return has_lost_root_ || (is_over_ && !has_said_hello_) ||
         (is_over_ && !needs_dismissal && !root_.has_output());
}

}  // namespace weft::mpirun
