// How far apart the cores of two ranks are at this moment. A virtual machine's host moves them
// unseen, which changes most times threefold.
#pragma once

#include <atomic>

namespace bench {

/// A line of plain shared memory that two ranks hand to and fro, without the MPI library.
class Distance {
 public:
  /// Collective over a world of two ranks on one machine.
  Distance();
  Distance(const Distance&) = delete;
  Distance& operator=(const Distance&) = delete;
  ~Distance();

  /// The time of one hand-off, from 500 of them. Both ranks call it, and leave it together.
  double hand_off_nanoseconds();

 private:
  void hand_off(int times);

  std::atomic<long>* line_ = nullptr;  ///< Counts the hand-offs.
  long my_turn_ = 0;                   ///< The count at which this rank next has the line.
};

}  // namespace bench
