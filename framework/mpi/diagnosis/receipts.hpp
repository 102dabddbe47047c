// Whether each of the program's messages is received.
//
// While a send's request is active, the sender judges: the receiver answers that a receive has
// taken the message, or, in its last finalize, that none ever will. The program may yet cancel.
// A sender that stops asking says so, and may then end. From there on the receiver judges.
#pragma once

#include <cstdint>
#include <string>

#include "p2p/matching/matching.hpp"

namespace weft {

/// A send that waits for its answer.
class Asker {
 public:
  virtual void on_answer(bool received) = 0;

 protected:
  ~Asker() = default;
};

/// Sends the signature that precedes a message, and returns the message's number. With an asker,
/// `stop_asking` or the answer must come before its end.
std::uint64_t announce_checked(Peer& to, Envelope envelope, const Buffer& buffer, Asker* asker);

enum class Reason : std::uint8_t {
  ended,     ///< The receiver has answered or been lost, or the communicator revoked.
  let_go,    ///< The message must still be received.
  cancelled  ///< It need not be, even if cancelling fails.
};
void stop_asking(Peer& to, std::uint64_t number, Reason reason);

/// A receive has taken this message, which has a signature.
void note_received(const Message& message);

/// Whether a death or a revocation may be why such a message is never received.
bool is_excused(Envelope envelope);
/// Ends the job. `message` is such as "4 bytes with tag 7 on MPI_COMM_WORLD".
[[noreturn]] void report_unreceived(const Peer& sender, const Peer& receiver,
                                    const std::string& message);

/// Lives through the last finalize. What is unreceived meanwhile never will be, unless it is for a
/// communicator of a later user of the library.
class LastCall {
 public:
  enum class Of : std::uint8_t { world, session };

  explicit LastCall(Of user);
  LastCall(const LastCall&) = delete;
  LastCall& operator=(const LastCall&) = delete;
  ~LastCall();
};

/// For a rank that has parted from the others with no barrier: ends the job if one of them has
/// exited before it could see a message.
void check_unseen_messages();

void start_receipts();

}  // namespace weft
