// A link is made whenever groups from different jobs are introduced, and is what the standard calls
// being connected. No process may leave while another still counts on it, so a link ends with a
// farewell: a barrier that each process enters, without waiting, once it has no communicator left
// that crosses the link. Finalizing waits for the farewells of its own links.
#pragma once

#include <functional>

#include "mpi/communicator/communicator.hpp"
#include "mpi/communicator/meeting.hpp"

namespace weft {

class Link {
 public:
  /// It counts as in use until a communicator that crosses it has been published and destroyed.
  /// It is `tolerant` if any member's job outlives deaths.
  static Link& make(Context id, const Group& local, const Ref<Group>& remote, bool tolerant);
  static void use_those_crossed_by(Communicator& communicator);

  /// Collective. Ends the links that lie within the group and that no member uses any more.
  static void end_unused(const Meeting& members);
  /// Ends every link of that origin, used or not. Waits for the processes at the other ends.
  static void end_all(const Counted* origin);
  static bool any_left();
  /// Whether a link to that process is in use. If not, it may have had its farewell and gone.
  static bool binds(weft_process_name name);
  /// Whether that process can still be sent a letter.
  static bool reaches(weft_process_name name);

  Link(Context id, const Group& local, Ref<Group> remote, bool tolerant);
  Link(const Link&) = delete;
  ~Link();

  /// One of these two follows `make`. The first is for a process which knows that every living
  /// member has made the link. Unless all of them know that, it dissolves the link and throws.
  void ratify();
  /// Ends it with no farewell. It sends nothing first, as the others may not know this process.
  void dissolve();

  /// Runs when the link ends.
  std::function<void()> on_end;

 private:
  class Use;

  static Link* find(Context id);
  bool is_crossed_by(const Communicator& communicator) const;
  bool lies_within(const Group& group) const;
  Context council() const;
  void begin_farewell();
  void end();

  Context id_;
  Ref<Counted> origin_;
  Ref<Group> remote_;
  /// Both groups. It keeps their connections open until the farewell is over.
  Ref<Group> members_;
  Use* use_ = nullptr;
  bool in_use_ = true;
  bool tolerant_;
};

}  // namespace weft
