// A letter travels as active messages that every btl can carry, each with its sender's name.
#include "mpi/agreement/letters.hpp"

#include <algorithm>
#include <weft/plugin.hpp>

#include "p2p/protocol/active_messages.hpp"
#include "p2p/transport/channel.hpp"
#include "runtime/launcher/job.hpp"

namespace weft {
namespace {

constexpr std::size_t piece_size =
    WEFT_BTL_MIN_PAYLOAD - sizeof(weft_process_name) - sizeof(std::uint64_t);

struct Post {
  bool (*is_linked)(weft_process_name name) = nullptr;
  bool is_hushed = false;
  std::optional<Context> exempt;
};
constinit Post letter_post;

void post_pieces(Channel& channel, Context topic, Bytes letter, Request* request) {
  for (auto left = static_cast<int>((letter.size() - 1) / piece_size); left >= 0; --left) {
    const Bytes piece = letter.first(std::min(letter.size(), piece_size));
    letter = letter.subspan(piece.size());
    channel.post(FrameKind::active, Envelope{.context = topic, .tag = left}.header(),
                 WireWriter().value(job().self).block(piece).take(), left == 0 ? request : nullptr);
  }
}

}  // namespace

void start_letters(bool (*is_linked)(weft_process_name name)) {
  letter_post.is_linked = is_linked;
}

void hush_letters(std::optional<Context> but_those_about) {
  letter_post.is_hushed = true;
  letter_post.exempt = but_those_about;
}

void resume_letters() {
  letter_post.is_hushed = false;
}

bool is_gone(weft_process_name name) {
  if (!in_own_job(name) && !letter_post.is_linked(name)) {
    return true;
  }
  const Ref<Peer> peer = Peer::find(name);
  return peer->failure() != nullptr || peer->has_ended();
}

void Mailbox::open() {
  active_messages->listen(topic_, this);
}

bool Mailbox::send(weft_process_name to, const Parcel& letter, weft_completion* left) const {
  if ((letter_post.is_hushed && leading<Context>(letter) != letter_post.exempt) || is_gone(to)) {
    return false;
  }
  auto request = std::make_unique<Request>();
  request->activate();
  try {
    post_pieces(Channel::of(*Peer::find(to)), topic_, letter, request.get());
  } catch (const Error& error) {
    // Whoever waits for that process will hear that it has gone.
    if (error.error_class() == WEFT_ERR_PROC_ABORTED) {
      return false;
    }
    or_fatal([] { throw; });
  }
  if (!request->active()) {
    return false;
  }
  request.release()->detach(left != nullptr ? left : &unheeded);
  return true;
}

weft_status Mailbox::take_piece(weft_listener* self, int /*source*/, int pieces_left,
                                const void* payload, std::size_t size) {
  Mailbox& mailbox = *static_cast<Mailbox*>(self);
  return guarded([&] {
    WireReader reader(std::span(static_cast<const std::byte*>(payload), size));
    const auto sender = reader.value<weft_process_name>();
    const Bytes piece = reader.block();
    const auto place = mailbox.unfinished_.try_emplace({sender.job, sender.rank}).first;
    place->second.insert(place->second.end(), piece.begin(), piece.end());
    if (pieces_left == 0) {
      const Parcel letter = std::move(mailbox.unfinished_.extract(place).mapped());
      mailbox.read_(sender, WireReader(letter));
    }
  });
}

}  // namespace weft
