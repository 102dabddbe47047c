// Handing each note to its reader.
#include "mailbox.hpp"

#include <utility>

namespace weft::posix {

Mailbox::Mailbox()
    : weft_listener{[](weft_listener* self, int source, int tag, const void* payload, std::size_t) {
        return guarded(
            [&] { static_cast<Mailbox*>(self)->hear(source, static_cast<Note>(tag), payload); });
      }} {}

void Mailbox::open(weft_communicator* communicator) {
  if (std::exchange(communicator_, communicator) == nullptr) {
    host->messages->listen(communicator_, this);
  }
}

void Mailbox::close() {
  if (communicator_ != nullptr) {
    host->messages->listen(std::exchange(communicator_, nullptr), nullptr);
  }
  turns.reset();
}

void Mailbox::hear(int source, Note note, const void* payload) {
  if (note == Note::first_parcel) {
    sources.push_back({*static_cast<const std::int64_t*>(payload), source});
  } else if (turns) {
    turns->hear(source, note, *static_cast<const Claim*>(payload));
  }
}

}  // namespace weft::posix
