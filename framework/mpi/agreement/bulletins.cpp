// Keeping bulletins, and passing them on.
#include "mpi/agreement/bulletins.hpp"

#include <algorithm>
#include <deque>
#include <unordered_map>
#include <weft/plugin.hpp>

#include "mpi/group/identifier.hpp"
#include "p2p/losses.hpp"
#include "p2p/protocol/discard.hpp"
#include "runtime/launcher/job.hpp"
#include "runtime/peers/failure_watches.hpp"
#include "runtime/progress/background.hpp"
#include "runtime/progress/hooks.hpp"
#include "support/immortal.hpp"

namespace weft {
namespace {

/// Up to this size, whoever revokes a communicator tells every member itself. None then has to wait
/// until some member in between calls MPI.
constexpr int most_told_directly = 32;
constexpr std::size_t most_retired = 256;

void read_bulletin(weft_process_name sender, WireReader letter);
void note_bulletin_left(weft_completion* self, weft_status status);

struct Bulletins {
  std::unordered_map<Context, Bulletin> all;
  std::deque<Context> retired;
  Mailbox mailbox{derive_id(0, "bulletins"), read_bulletin};
  std::size_t failures_seen = 0;
  weft_completion left{note_bulletin_left};
  std::int64_t letters_to_leave = 0;
  bool holds_background = false;
};
Immortal<Bulletins> bulletins;

void note_bulletin_left(weft_completion* /*self*/, weft_status /*status*/) {
  if (--bulletins->letters_to_leave == 0 && std::exchange(bulletins->holds_background, false)) {
    release_background();
  }
}

enum class Reach { successors, everybody };

void pass_on(Context id, Bulletin& bulletin, Reach reach) {
  const Members members = Members::read(WireReader(bulletin.members));
  const std::int64_t size = members.size();
  const std::int64_t own = members.find(job().self).value();
  const auto place_at = [&](std::int64_t distance) {
    return static_cast<int>((own + distance) % size);
  };
  const Parcel letter = WireWriter()
                            .value(id)
                            .value<std::uint8_t>(bulletin.revoked ? 1 : 0)
                            .value(bulletin.spared_calls)
                            .text(bulletin.breakdown.reason)
                            .block(bulletin.members)
                            .take();
  for (std::int64_t step = 1; step < size; step += reach == Reach::everybody ? 1 : step) {
    std::int64_t distance = step;
    while (distance < size && is_gone(members[place_at(distance)])) {
      ++distance;
    }
    const int place = place_at(distance);
    if (distance < size && std::ranges::find(bulletin.told, place) == bulletin.told.end()) {
      bulletin.told.push_back(place);
      bulletins->letters_to_leave +=
          bulletins->mailbox.send(members[place], letter, &bulletins->left) ? 1 : 0;
    }
  }
}

/// Keeps what is new in `news`, and if anything is, passes that on.
void take_in(Context id, Bulletin news, Reach reach) {
  Bulletin& known = bulletins->all[id];
  if (known.revoked || (!news.revoked && news.spared_calls >= known.spared_calls)) {
    return;
  }
  known = std::move(news);
  troubled = true;
  review_requests();
  pass_on(id, known, reach);
}

void read_bulletin(weft_process_name /*sender*/, WireReader letter) {
  const auto id = letter.value<Context>();
  Bulletin news;
  news.revoked = letter.value<std::uint8_t>() != 0;
  news.spared_calls = letter.value<std::uint64_t>();
  news.breakdown = {WEFT_ERR_PROC_ABORTED, letter.text()};
  const std::span<const std::byte> members = letter.block();
  news.members.assign(members.begin(), members.end());
  take_in(id, std::move(news), Reach::successors);
}

void review_bulletins(weft_failure_watch* /*self*/) {
  or_fatal([] {
    const std::size_t failures = failed_peers->all().size();
    if (std::exchange(bulletins->failures_seen, failures) != failures) {
      for (auto& [id, bulletin] : bulletins->all) {
        pass_on(id, bulletin, Reach::successors);
      }
    }
    discard_messages([](Context context) {
      const Bulletin* bulletin = bulletin_on(communicator_of(context));
      return bulletin != nullptr && bulletin->revoked;
    });
  });
}

/// The program may now compute for long, and others wait for these letters.
void see_letters_off() {
  if (bulletins->letters_to_leave != 0 && !bulletins->holds_background && !in_hook()) {
    hold_background();
    bulletins->holds_background = true;
  }
}

}  // namespace

void start_bulletins() {
  static constinit weft_failure_watch watch{review_bulletins};
  add_failure_watch(&watch);
  bulletins->mailbox.open();
}

const Bulletin* bulletin_on(Context id) {
  const auto found = bulletins->all.find(id);
  return found != bulletins->all.end() ? &found->second : nullptr;
}

void retire_bulletin(Context id) {
  bulletins->retired.push_back(id);
  if (bulletins->retired.size() > most_retired) {
    bulletins->all.erase(bulletins->retired.front());
    bulletins->retired.pop_front();
  }
}

void announce_revocation(Context id, const Members& members) {
  Bulletin news;
  news.revoked = true;
  news.members = members.written();
  take_in(id, std::move(news),
          members.size() <= most_told_directly ? Reach::everybody : Reach::successors);
  see_letters_off();
}

void announce_breakdown(Context id, const Members& members, std::uint64_t spared_calls,
                        const std::string& reason) {
  Bulletin news;
  news.spared_calls = spared_calls;
  news.breakdown = {WEFT_ERR_PROC_ABORTED, reason};
  news.members = members.written();
  take_in(id, std::move(news), Reach::successors);
}

}  // namespace weft
