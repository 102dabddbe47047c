// The loose ends of a call that delivers blocks: those that go by messages, and its first failure.
#pragma once

#include <forward_list>
#include <memory>
#include <string>

#include "lane.hpp"

namespace weft::shm {

/// The first of the component's own tags.
inline constinit int first_tag = 0;

/// A failure does not stop the call, since other ranks count on its messages.
class Deliveries {
 public:
  /// Whether a block may be shorter than its room.
  enum class Fit : std::uint8_t { exact, within };

  Deliveries(const Members& members, Fit fit) : members_(members), fit_(fit) {}
  Deliveries(const Deliveries&) = delete;
  Deliveries& operator=(const Deliveries&) = delete;

  [[gnu::noinline]] void send(int target, const weft_buffer& block) noexcept;
  [[gnu::noinline]] void receive(int source, const weft_buffer& room) noexcept;
  /// Whether a block of that size suits its room. If not, the call will fail.
  bool accepts(int source, Count size, Count room) {
    if (size == room || (size < room && fit_ == Fit::within)) [[likely]] {
      return true;
    }
    note_misfit(source, size > room, room);
    return false;
  }
  /// The result of a service.
  void note(weft_status status) {
    if (status != WEFT_OK) [[unlikely]] {
      note_failure(status, host->report->reason());
    }
  }

  /// Runs `body`, waits for its messages, and throws the first failure. If `body` throws while
  /// messages are under way, only an interruption of the communicator is sure to end them. Without
  /// one, the job ends.
  template <class Body>
  void complete(Body body) {
    try {
      body();
    } catch (const std::exception&) {
      await_interrupted();
      throw;
    }
    if (!messages_.empty() || reason_) [[unlikely]] {
      wait_and_report();
    }
  }

 private:
  struct Message : weft_completion {
    Deliveries* deliveries;
    int source;  ///< -1 for a send.
    Count room;
    Count received;
  };

  static void delivered(weft_completion* completion, weft_status status);
  Message& add_message(int source, Count room);
  [[gnu::noinline]] void note_misfit(int source, bool longer, Count room) noexcept;
  [[gnu::noinline]] void note_failure(weft_status status, const char* reason) noexcept;
  [[gnu::noinline]] void await_interrupted() const;
  [[gnu::noinline]] void wait_and_report() const;

  const Members& members_;
  Fit fit_;
  int under_way_ = 0;
  weft_status failure_ = WEFT_OK;
  std::unique_ptr<std::string> reason_;
  std::forward_list<Message> messages_;
};

}  // namespace weft::shm
