// The active messages between a file's ranks.
#pragma once

#include <weft/services/messages.h>

#include <cstring>
#include <weft/plugin.hpp>

namespace weft::posix {

enum class Note : int { take_turn, give_turn_back, turn_answer, turns_ended, first_parcel };

template <class Content>
void send_note(weft_communicator* communicator, int rank, Note note, const Content& content) {
  void* payload = nullptr;
  check(host->messages->reserve(communicator, rank, sizeof content, &payload));
  std::memcpy(payload, &content, sizeof content);
  check(host->messages->commit(communicator, rank, static_cast<int>(note)));
}

}  // namespace weft::posix
