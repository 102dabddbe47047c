// Drives a btl as the core does, between ranks 0 and 1, before the core has connected them. The
// core uses few kinds of frame and disconnects a rank only at its end, and a btl may rely on
// neither.
#include <algorithm>
#include <cstring>
#include <thread>

#include "checks/catalog.hpp"
#include "checks/checks.hpp"

namespace weft::selftest {
namespace {

/// Signals do not wake a sleeper, so this never sleeps in the library.
void poll_until(const std::function<bool()>& over) {
  while (!over()) {
    core().progress->poll();
    std::this_thread::yield();
  }
}

/// Both ranks send the same frames, and each has to get them all.
class Conversation {
 public:
  Conversation()
      : btl_(*static_cast<const weft_btl*>(subject_component()->table)),
        peer_(core().peers->find({core().peers->job()->self.job, rank == 0 ? 1U : 0U})) {
    const weft_run own = btl_.address();
    Signals::Address& posted = ledger->signals.addresses[rank];
    require(own.size <= posted.bytes.size(), "an address has {} bytes", own.size);
    std::copy_n(static_cast<const std::byte*>(own.base), own.size, posted.bytes.begin());
    posted.size = own.size;
    divert_frames([this](const Frame& frame) { receive(frame); });
    meet();
  }
  Conversation(const Conversation&) = delete;
  Conversation& operator=(const Conversation&) = delete;
  ~Conversation() {
    meet();
    divert_frames(nullptr);
    meet();
    core().peers->release(peer_);
  }

  /// Connects, sends, and disconnects at once. Returns false if the btl declines the peer.
  bool send_round(int frames) {
    Signals::Address& address = ledger->signals.addresses[1 - rank];
    weft_connection connection{};
    if (succeeded(btl_.connect(peer_, {address.bytes.data(), address.size}, &connection),
                  "'connect'") == WEFT_DECLINED) {
      return false;
    }
    require(connection.max_payload >= WEFT_BTL_MIN_PAYLOAD, "max_payload is only {}",
            connection.max_payload);
    // With nothing to send, a pending connection is ended before it is made.
    poll_until([&] { return frames == 0 || !is_connecting(connection.endpoint); });
    for (int count = 0; count < frames; ++count, ++sent_) {
      const std::size_t size = count % 100 == 1 ? std::min(connection.max_payload, largest_payload)
                                                : count * 37 % WEFT_BTL_MIN_PAYLOAD;
      const Bytes payload = pattern(size, sent_);
      poll_until([&] { return try_to_send(connection.endpoint, payload); });
    }
    btl_.disconnect(connection.endpoint);
    return true;
  }

  /// Waits until both ranks have all that was sent.
  void drain() {
    const auto limit = patience_limit();
    poll_until([&] { return received_ >= sent_ || std::chrono::steady_clock::now() > limit; });
    require(received_ >= sent_, "{} frames did not come after their sender had disconnected",
            sent_ - received_);
    meet();
  }

 private:
  static constexpr std::size_t largest_payload = 16 << 20;

  bool try_to_send(weft_endpoint* endpoint, const Bytes& payload) const {
    const std::uint32_t kind = sent_ % 256;
    const weft_frame_header header{{~sent_, payload.size()}};
    if (btl_.reserve == nullptr || sent_ % 3 != 0) {
      return succeeded(btl_.send(endpoint, kind, header, payload.data(), payload.size()),
                       "'send'") == WEFT_OK;
    }
    auto* room = static_cast<unsigned char*>(btl_.reserve(endpoint, payload.size()));
    if (room != nullptr) {
      std::ranges::copy(payload, room);
      succeeded(btl_.commit(endpoint, kind, header, payload.size()), "'commit'");
    }
    return room != nullptr;
  }

  void receive(const Frame& frame) {
    require(frame.from == peer_, "a frame came from the wrong peer");
    require(frame.header.words[0] == ~received_, "bare frame {} came where {} was due",
            ~frame.header.words[0], received_);
    require(frame.kind == received_ % 256, "a frame of kind {} came as kind {}", received_ % 256,
            frame.kind);
    require(frame.header.words[1] == frame.payload.size() &&
                std::ranges::equal(frame.payload, pattern(frame.payload.size(), received_)),
            "the payload of a frame of {} bytes is wrong", frame.header.words[1]);
    ++received_;
  }

  void meet() {
    ++ledger->signals.step;
    meetings_ += 2;
    poll_until([&] { return ledger->signals.step >= meetings_; });
  }

  const weft_btl& btl_;
  weft_peer* peer_;
  std::uint64_t sent_ = 0;
  std::uint64_t received_ = 0;
  int meetings_ = 0;
};

}  // namespace

void check_connections() {
  constexpr int over = 1000;
  if (rank < 2 && subject_is_open()) {
    inside(MPI_COMM_SELF, [](weft_communicator* /*self*/) {
      Conversation conversation;
      // First with a pause between two connections, and then with none.
      bool connects = true;
      for (int round = 0; round < 2 && connects; ++round) {
        connects = conversation.send_round(300);
        conversation.drain();
      }
      for (const int frames : {300, 1, 0, 300}) {
        connects = connects && conversation.send_round(frames);
      }
      conversation.drain();
    });
  }
  // The other ranks must send nothing until the core has its frames back.
  ledger->signals.step += rank < 2 ? over : 0;
  while (ledger->signals.step < 2 * over) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  int token = rank;
  MPI_Sendrecv_replace(&token, 1, MPI_INT, right(), 0, left(), 0, MPI_COMM_WORLD,
                       MPI_STATUS_IGNORE);
  require(token == left(), "a message is wrong after connecting again");
}

}  // namespace weft::selftest
