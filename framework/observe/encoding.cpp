// Each record's members are listed once, for an archive that either writes or reads them.
#include "observe/encoding.hpp"

#include <concepts>
#include <weft/wire.hpp>

namespace weft {
namespace {

/// `Record`, or the same with const.
template <class Given, class Record>
concept Either = std::same_as<std::remove_const_t<Given>, Record>;

void members(auto& archive, Either<ProcessRecord> auto& it) {
  archive(it.rank, it.other_job);
}

void members(auto& archive, Either<ObjectRecord> auto& it) {
  archive.choice(it.kind, ObjectRecord::Kind::file);
  archive(it.id, it.ranks, it.remote_ranks, it.name, it.bytes);
}

void members(auto& archive, Either<Batch> auto& it) {
  archive.choice(it.kind, WaitRecord::Kind::condition);
  archive(it.object, it.peer, it.tag, it.bytes, it.made_by, it.what, it.persistent, it.freed,
          it.needs_whole_job, it.spent_credit, it.unconnected, it.partitioned,
          it.unready_partitions, it.nonblocking, it.exclusive, it.count, it.last_rank, it.last_tag,
          it.most_bytes);
}

void members(auto& archive, Either<Batches> auto& it) {
  archive(it.kept, it.left_out);
}

void members(auto& archive, Either<ThreadRecord> auto& it) {
  archive.choice(it.activity, ThreadRecord::Activity::runs_users_function);
  archive(it.call, it.awaited, it.any_suffices, it.nanoseconds, it.id, it.object);
}

void members(auto& archive, Either<ConnectionRecord> auto& it) {
  archive(it.peer, it.btl);
}

void members(auto& archive, Either<Statement> auto& it) {
  archive(it.threads, it.requests, it.unmatched, it.locks, it.pending_connections,
          it.complete_requests, it.threads_left_out, it.connections_left_out, it.lists_known,
          it.threads_known);
}

void members(auto& archive, Either<Standstill> auto& it) {
  archive(it.number, it.heartbeat, it.frames_sent, it.frames_received, it.open_ended, it.held_send,
          it.held_collective, it.awaits_end_in_other_job, it.deaths_heard, it.other_jobs);
}

void members(auto& archive, Either<RankSnapshot> auto& it) {
  archive.choice(it.stage, RankSnapshot::Stage::dead);
  archive.choice(it.answer, RankSnapshot::Answer::none);
  archive(it.running, it.standstill, it.statement);
}

class Encoder {
 public:
  void operator()(const auto&... items) { (put(items), ...); }
  template <class Choice>
  void choice(Choice item, Choice /*last*/) {
    wire_.value(item);
  }
  std::vector<std::byte> take() { return wire_.take(); }

 private:
  template <class Item>
  void put(const Item& item) {
    if constexpr (std::integral<Item>) {
      wire_.value(item);
    } else {
      members(*this, item);
    }
  }
  template <std::size_t capacity>
  void put(const FixedText<capacity>& text) {
    wire_.text(text.view());
  }
  template <class Item>
  void put(const std::optional<Item>& item) {
    put(item.has_value());
    if (item) {
      put(*item);
    }
  }
  template <class Item>
  void put(const std::vector<Item>& items) {
    put_each(items);
  }
  template <class Item, std::size_t capacity>
  void put(const FixedList<Item, capacity>& list) {
    put_each(list.kept());
    put(list.left_out() != 0);
  }
  void put_each(const auto& items) {
    put(static_cast<std::uint32_t>(items.size()));
    for (const auto& item : items) {
      put(item);
    }
  }

  WireWriter wire_;
};

class Decoder {
 public:
  explicit Decoder(std::span<const std::byte> bytes) : wire_(bytes) {}

  void operator()(auto&... items) { (get(items), ...); }
  template <class Choice>
  void choice(Choice& item, Choice last) {
    item = wire_.value<Choice>();
    if (item > last) {
      fail(WEFT_ERR_OTHER, "what a rank has said of itself is damaged");
    }
  }

 private:
  template <class Item>
  void get(Item& item) {
    if constexpr (std::integral<Item>) {
      item = wire_.value<Item>();
    } else {
      members(*this, item);
    }
  }
  void get(bool& flag) { flag = wire_.value<std::uint8_t>() != 0; }
  template <std::size_t capacity>
  void get(FixedText<capacity>& text) {
    text = std::string_view(wire_.text());
  }
  template <class Item>
  void get(std::optional<Item>& item) {
    if (wire_.value<std::uint8_t>() != 0) {
      get(item.emplace());
    }
  }
  /// Every item takes some bytes, so a false count soon meets their end.
  template <class Item>
  void get(std::vector<Item>& items) {
    for (auto left = wire_.value<std::uint32_t>(); left > 0; --left) {
      get(items.emplace_back());
    }
  }
  template <class Item, std::size_t capacity>
  void get(FixedList<Item, capacity>& list) {
    std::vector<Item> items;
    bool has_more = false;
    (*this)(items, has_more);
    for (const Item& item : items) {
      list.add(item);
    }
    if (has_more) {
      list.skip();
    }
  }

  WireReader wire_;
};

}  // namespace

std::vector<std::byte> encode(const Statement& statement) {
  Encoder encoder;
  encoder(statement);
  return encoder.take();
}

std::vector<std::byte> encode(const RankSnapshot& snapshot) {
  Encoder encoder;
  encoder(snapshot);
  return encoder.take();
}

Statement decode_statement(std::span<const std::byte> bytes) {
  Statement statement;
  Decoder{bytes}(statement);
  return statement;
}

RankSnapshot decode_snapshot(std::span<const std::byte> bytes) {
  RankSnapshot snapshot;
  Decoder{bytes}(snapshot);
  return snapshot;
}

}  // namespace weft
