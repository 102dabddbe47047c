// Going through all channels.
#include "p2p/transport/channels.hpp"

#include <algorithm>

#include "p2p/transport/channel.hpp"
#include "runtime/launcher/job.hpp"

namespace weft {

std::vector<Channel*> Channels::in_job() const {
  std::vector<Channel*> found;
  std::ranges::copy_if(live_, std::back_inserter(found),
                       [](const Channel* channel) { return in_own_job(channel->peer().name()); });
  return found;
}

void Channels::close_all() {
  while (!live_.empty()) {
    const Ref<Peer> peer(&(*live_.begin())->peer());
    peer->connection.reset();
  }
}

const Transport* Channels::transport_of(const weft_endpoint* endpoint) const {
  for (Channel* channel : live_) {
    if (endpoint != nullptr && channel->endpoint() == endpoint) {
      return channel->route().transport;
    }
  }
  return nullptr;
}

Traffic Channels::traffic_over(std::string_view btl) const {
  const auto past = past_traffic_by_btl_.find(btl);
  Traffic sum = past != past_traffic_by_btl_.end() ? past->second : Traffic();
  for (Channel* channel : live_) {
    sum.add(channel->carrier() == btl ? channel->traffic() : Traffic());
  }
  return sum;
}

int Channels::peers_over(std::string_view btl) const {
  return static_cast<int>(std::ranges::count_if(live_, [&](Channel* channel) {
    return channel->carrier() == btl && channel->traffic().sent_frames != 0;
  }));
}

int Channels::detours_over(std::string_view btl) const {
  return static_cast<int>(std::ranges::count_if(live_, [&](Channel* channel) {
    return channel->carrier() == btl && channel->traffic().sent_frames != 0 &&
           channel->endpoint() != nullptr && channel->btl().reach == WEFT_BTL_NETWORK &&
           channel->peer().on_this_node();
  }));
}

std::set<std::string_view> Channels::carriers() const {
  std::set<std::string_view> names;
  for (const Channel* channel : live_) {
    names.insert(channel->carrier());
  }
  for (const auto& [name, traffic] : past_traffic_by_btl_) {
    names.insert(name);
  }
  names.erase("");
  return names;
}

std::span<std::byte> Channels::stage(std::size_t size) {
  staging_.resize(std::max(staging_.size(), size));
  return {staging_.data(), size};
}

}  // namespace weft
