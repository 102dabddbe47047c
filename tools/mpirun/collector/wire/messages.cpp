// Messages as bytes. Each structure's members are listed once, for both directions, and in such a
// way that this file does not compile while one is missing.
#include "collector/wire/messages.hpp"

#include <algorithm>
#include <concepts>
#include <weft/naming.hpp>

#include "observe/encoding.hpp"

namespace weft::mpirun {
namespace {

template <class Given, class Wanted>
concept Is = std::same_as<std::remove_const_t<Given>, Wanted>;

void list_members(Is<CallSite> auto& whole, auto& visit) {
  auto& [function, file, line, module, offset] = whole;
  visit(function, file, line, module, offset);
}

void list_members(Is<Tally> auto& whole, auto& visit) {
  auto& [call, site, peer, party, party_ranks, in_vain, under_way, count, bytes, seconds, before] =
      whole;
  visit(call, site, peer, party, party_ranks, in_vain, under_way, count, bytes, seconds, before);
}

void list_members(Is<TransportUse> auto& whole, auto& visit) {
  auto& [name, peers, frames, bytes, detours] = whole;
  visit(name, peers, frames, bytes, detours);
}

void list_members(Is<RankProfile> auto& whole, auto& visit) {
  auto& [rank, host, program, finalized, died, started, seconds, mpi_seconds, threads, sites,
         tallies, flows, sizes, transports, events, left_out] = whole;
  visit(rank, host, program, finalized, died, started, seconds, mpi_seconds, threads, sites,
        tallies, flows, sizes, transports, events, left_out);
}

void list_members(Is<ThreadStack> auto& whole, auto& visit) {
  auto& [thread, frames, problem] = whole;
  visit(thread, frames, problem);
}

void list_members(Is<RankPicture> auto& whole, auto& visit) {
  auto& [rank, host, pid, state, stacks, why_no_stacks] = whole;
  visit(rank, host, pid, state, stacks, why_no_stacks);
}

void list_members(Is<PictureRequest> auto& whole, auto& visit) {
  auto& [stacks, ranks, patience] = whole;
  visit(stacks, ranks, patience);
}

void list_members(Is<Hello> auto& whole, auto& visit) {
  auto& [job, run, size, host, ranks] = whole;
  visit(job, run, size, host, ranks);
}

void list_members(Is<NodeState> auto& whole, auto& visit) {
  auto& [stillness, ended, is_over, dead] = whole;
  visit(stillness, ended, is_over, dead);
}

void list_members(Is<Plea> auto& whole, auto& visit) {
  auto& [kind, processes, text, number, from] = whole;
  visit(kind, processes, text, number, from);
}

void list_members(Is<Fate> auto& whole, auto& visit) {
  auto& [kind, process, how] = whole;
  visit(kind, process, how);
}

void list_members(Is<Fates> auto& whole, auto& visit) {
  auto& [hearer, fates] = whole;
  visit(hearer, fates);
}

void list_members(Is<Execution> auto& whole, auto& visit) {
  auto& [rank, even_at_rest] = whole;
  visit(rank, even_at_rest);
}

void list_members(Is<Answer> auto& whole, auto& visit) {
  auto& [question, stillness, ranks, profiles] = whole;
  visit(question, stillness, ranks, profiles);
}

void list_members(Is<Question> auto& whole, auto& visit) {
  auto& [kind, number, ended, picture] = whole;
  visit(kind, number, ended, picture);
}

void list_members(Is<Printout> auto& whole, auto& visit) {
  auto& [lines] = whole;
  visit(lines);
}

/// Anything else must be plain data, which travels as its bytes.
template <class Whole, class Visit>
concept HasMembers = requires(Whole& whole, Visit& visit) {
  list_members(whole, visit);
};

class Packer {
 public:
  void operator()(const auto&... items) { (pack(items), ...); }
  Bytes take() { return std::move(bytes_); }

 private:
  void append(std::span<const std::byte> bytes) {
    bytes_.insert(bytes_.end(), bytes.begin(), bytes.end());
  }

  void pack(const RankSnapshot& snapshot) {
    const Bytes bytes = weft::encode(snapshot);
    pack(bytes.size());
    append(bytes);
  }

  void pack(const std::string& text) {
    pack(text.size());
    append(std::as_bytes(std::span(text)));
  }

  template <class Item>
  void pack(const std::vector<Item>& items) {
    pack(items.size());
    for (const Item& item : items) {
      pack(item);
    }
  }

  template <class Item>
  void pack(const Item& item) {
    if constexpr (HasMembers<Item, Packer>) {
      list_members(item, *this);
    } else {
      static_assert(std::is_trivially_copyable_v<Item>);
      append(std::as_bytes(std::span(&item, 1)));
    }
  }

  Bytes bytes_;
};

/// Trusts no length.
class Unpacker {
 public:
  explicit Unpacker(std::span<const std::byte> bytes) : rest_(bytes) {}
  void operator()(auto&... items) { (unpack(items), ...); }

  template <class Item>
  Item next() {
    Item item{};
    unpack(item);
    return item;
  }

  static void require(bool condition) {
    if (!condition) {
      fail(WEFT_ERR_OTHER, "a collector's message is damaged");
    }
  }

 private:
  void fill(std::span<std::byte> room) {
    require(room.size() <= rest_.size());
    std::ranges::copy(rest_.first(room.size()), room.begin());
    rest_ = rest_.subspan(room.size());
  }

  void unpack(RankSnapshot& snapshot) {
    const auto bytes = next<std::string>();
    snapshot = decode_snapshot(std::as_bytes(std::span(bytes)));
  }

  void unpack(bool& flag) { flag = next<std::uint8_t>() != 0; }

  void unpack(std::string& text) {
    const auto size = next<std::size_t>();
    require(size <= rest_.size());
    text.resize(size);
    fill(std::as_writable_bytes(std::span(text)));
  }

  template <class Item>
  void unpack(std::vector<Item>& items) {
    for (auto left = next<std::size_t>(); left > 0; --left) {
      unpack(items.emplace_back());
    }
  }

  template <class Item>
  void unpack(Item& item) {
    if constexpr (HasMembers<Item, Unpacker>) {
      list_members(item, *this);
    } else {
      fill(std::as_writable_bytes(std::span(&item, 1)));
    }
  }

  std::span<const std::byte> rest_;
};

Bytes encode_any(const auto& message) {
  Packer packer;
  packer(static_cast<std::uint8_t>(message.index()));
  std::visit(packer, message);
  return packer.take();
}

template <class... Kinds>
void decode_any(std::span<const std::byte> bytes, std::variant<Kinds...>& message) {
  Unpacker unpacker(bytes);
  int index = unpacker.next<std::uint8_t>();
  Unpacker::require(((index-- == 0 && (unpacker(message.template emplace<Kinds>()), true)) || ...));
}

}  // namespace

std::uint64_t wire_version() {
  return stable_hash(fmt::format("{} {} {} {} {}", WEFT_VERSION, std::variant_size_v<ToCollector>,
                                 sizeof(RankPicture), sizeof(RankProfile), sizeof(Tally)));
}

Bytes encode(const ToRoot& message) {
  return encode_any(message);
}

Bytes encode(const ToCollector& message) {
  return encode_any(message);
}

ToRoot decode_for_root(std::span<const std::byte> bytes) {
  ToRoot message;
  decode_any(bytes, message);
  return message;
}

ToCollector decode_for_collector(std::span<const std::byte> bytes) {
  ToCollector message;
  decode_any(bytes, message);
  return message;
}

}  // namespace weft::mpirun
