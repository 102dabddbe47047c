// Letters: what agreements and bulletins send. A letter has any length, belongs to no communicator,
// and is read as soon as it arrives. Sending one never waits.
#pragma once

#include <weft/services/messages.h>
#include <weft/services/peers.h>

#include <cstddef>
#include <map>
#include <optional>
#include <vector>
#include <weft/wire.hpp>

#include "p2p/message/envelope.hpp"

namespace weft {

/// What a WireWriter wrote.
using Parcel = std::vector<std::byte>;

/// `is_linked` says whether a process of another job can still be sent anything.
void start_letters(bool (*is_linked)(weft_process_name name));

/// From now on, only letters about that subject are sent. Once every rank of the job is finalizing
/// nobody needs the others, and their receivers may have gone.
void hush_letters(std::optional<Context> but_those_about);
void resume_letters();

/// Whether the process has failed, ended or disconnected. A letter to it is dropped.
bool is_gone(weft_process_name name);

/// Sends and receives the letters on one topic.
class Mailbox : private weft_listener {
 public:
  using Reader = void (*)(weft_process_name sender, WireReader letter);

  Mailbox(Context topic, Reader read) : weft_listener{take_piece}, topic_(topic), read_(read) {}

  /// Letters that came earlier are read now.
  void open();
  /// The letter starts with its subject, a Context. Returns whether it needs more progress to leave
  /// this process. Then `left`, unless it is null, is completed when it has left or is lost.
  bool send(weft_process_name to, const Parcel& letter, weft_completion* left = nullptr) const;

 private:
  static weft_status take_piece(weft_listener* self, int source, int pieces_left,
                                const void* payload, std::size_t size);

  Context topic_;
  Reader read_;
  /// The beginnings of long letters, by their sender's job and rank.
  std::map<std::pair<std::uint64_t, std::uint64_t>, Parcel> unfinished_;
};

}  // namespace weft
