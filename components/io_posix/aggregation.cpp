// The file's span is cut into windows, which are dealt to the aggregating ranks in turn. For each
// window every rank sends its packed bytes, and the aggregator unpacks them by that rank's own
// filetype. It unpacks a mask beside them, and so writes exactly the bytes that somebody gave.
#include "aggregation.hpp"

#include <weft/services/messages.h>

#include <algorithm>
#include <cstring>
#include <exception>
#include <limits>
#include <memory>
#include <optional>
#include <vector>
#include <weft/agreement.hpp>

#include "independent.hpp"
#include "writing.hpp"

namespace weft::posix {
namespace {

enum Tag : int { type_tag, slices_tag, data_tag };

/// Windows that hold less data than this fraction are not worth a round of messages.
constexpr std::int64_t sparsest = 64;

/// What each rank tells all the others.
struct Share {
  Span span;
  std::int64_t size;
  std::int64_t displacement;
  std::int64_t type_bytes;
  std::int32_t small_pieces;
  /// Offsets rise with positions, so each window takes one stretch of the data.
  std::int32_t ordered;
};

/// The positions of one rank's view that fall into one window.
struct Slice {
  std::int64_t position;
  std::int64_t size;
};

bool is_ordered(const weft_io_access& access) {
  const weft_io_view& view = *access.view;
  for (const weft_io_piece* piece = view.pieces; piece + 1 < view.pieces + view.piece_count;
       ++piece) {
    if (piece->offset + (piece[1].position - piece->position) > piece[1].offset) {
      return false;
    }
  }
  return view.type->extent >= view.type->true_extent;
}

/// Messages that are waited for together.
class Transfers : private weft_completion {
 public:
  explicit Transfers(weft_communicator* communicator)
      : weft_completion{[](weft_completion* self, weft_status status) {
          or_fatal([&] { check(status); });
          --static_cast<Transfers*>(self)->unfinished_;
        }},
        communicator_(communicator) {}

  void send(int rank, Tag tag, const void* data, std::int64_t size) {
    const weft_buffer buffer{const_cast<void*>(data), size, host->data->byte()};
    count(host->messages->send(communicator_, rank, first_tag + tag, &buffer, this));
  }
  void receive_now(int rank, Tag tag, void* data, std::int64_t size) {
    const weft_buffer buffer{data, size, host->data->byte()};
    count(host->messages->receive(communicator_, rank, first_tag + tag, &buffer, this, nullptr));
    finish();
  }
  void finish() {
    wait_for("the other ranks' parts of a collective write", [&] { return unfinished_ == 0; });
  }

 private:
  void count(weft_status status) { unfinished_ += check(status) == WEFT_PENDING ? 1 : 0; }

  weft_communicator* communicator_;
  int unfinished_ = 0;
};

class Aggregation {
 public:
  Aggregation(const File& file, const weft_io_access& access, std::vector<Share> shares, Span span)
      : file_(file),
        access_(access),
        settings_(file.settings),
        window_size_(file.settings.window),
        shares_(std::move(shares)),
        span_(span),
        rank_(file.rank),
        aggregators_(static_cast<int>(file.settings.aggregators)),
        spacing_(static_cast<int>(shares_.size()) / aggregators_),
        rounds_((span.end - span.begin - 1) / (window_size_ * aggregators_) + 1),
        sends_(file.communicator),
        receives_(file.communicator) {
    cut_own_data();
    if (rank_ % spacing_ == 0 && rank_ / spacing_ < aggregators_) {
      make_room_for_sources();
    }
  }

  /// Messages on their way point into this object and the caller's data, and other ranks wait for
  /// them. So all memory was taken beforehand, and a failed write is thrown only at the end.
  void run() {
    or_fatal([&] { exchange(); });
    if (failure_) {
      std::rethrow_exception(failure_);
    }
  }

 private:
  struct ReleaseType {
    void operator()(const weft_datatype* type) const { host->data->release(type); }
  };
  struct Source {
    int rank;
    std::vector<std::byte> description;  ///< Of its filetype.
    std::unique_ptr<const weft_datatype, ReleaseType> type;
    std::vector<Slice> slices;  ///< By round.
  };

  std::int64_t window_start(int aggregator, std::int64_t round) const {
    return span_.begin + (round * aggregators_ + aggregator) * window_size_;
  }
  const std::byte* own_data(const Slice& slice) const {
    return static_cast<const std::byte*>(access_.data.base) + (slice.position - access_.position);
  }

  void cut_own_data() {
    if (access_.data.size == 0) {
      return;
    }
    const auto position_at = [&](std::int64_t offset) {
      return weft_io_position_at(access_.view, offset, access_.position,
                                 access_.position + access_.data.size);
    };
    own_slices_.resize(aggregators_);
    for (int aggregator = 0; aggregator < aggregators_; ++aggregator) {
      for (std::int64_t round = 0; round < rounds_; ++round) {
        const std::int64_t start = window_start(aggregator, round);
        const std::int64_t first = position_at(start);
        own_slices_[aggregator].push_back({first, position_at(start + window_size_) - first});
      }
    }
  }

  void make_room_for_sources() {
    for (int rank = 0; rank < std::ssize(shares_); ++rank) {
      if (shares_[rank].size > 0) {
        sources_.push_back({rank, std::vector<std::byte>(shares_[rank].type_bytes), nullptr,
                            std::vector<Slice>(rounds_)});
      }
    }
    const std::int64_t size = std::min(window_size_, span_.end - span_.begin);
    packed_.resize(size);
    window_.resize(size);
    mask_.resize(size);
    ones_.assign(size, given);
  }

  void exchange() {
    announce();
    hear_sources();
    for (std::int64_t round = 0; round < rounds_; ++round) {
      send_slices(round);
      if (gather_window(round) && !failure_) {
        try {
          run_blocking([&] { write_window(window_start(rank_ / spacing_, round)); });
        } catch (const std::exception&) {
          failure_ = std::current_exception();
        }
      }
    }
    sends_.finish();
  }

  /// Tells each aggregator our filetype, and what it will get in each round.
  void announce() {
    const weft_run type = host->data->export_type(access_.view->type);
    for (int aggregator = 0; aggregator < std::ssize(own_slices_); ++aggregator) {
      sends_.send(aggregator * spacing_, type_tag, type.base, type.size);
      sends_.send(aggregator * spacing_, slices_tag, own_slices_[aggregator].data(),
                  rounds_ * sizeof(Slice));
    }
  }

  void hear_sources() {
    for (Source& source : sources_) {
      const weft_run description{source.description.data(), source.description.size()};
      receives_.receive_now(source.rank, type_tag, description.base, description.size);
      const weft_datatype* type = nullptr;
      check(host->data->import_type(description, &type));
      source.type.reset(type);
      receives_.receive_now(source.rank, slices_tag, source.slices.data(), rounds_ * sizeof(Slice));
    }
  }

  void send_slices(std::int64_t round) {
    for (int aggregator = 0; aggregator < std::ssize(own_slices_); ++aggregator) {
      const Slice& slice = own_slices_[aggregator][round];
      if (slice.size > 0 && aggregator * spacing_ != rank_) {
        sends_.send(aggregator * spacing_, data_tag, own_data(slice), slice.size);
      }
    }
  }

  /// Returns whether any rank has bytes for it.
  bool gather_window(std::int64_t round) {
    bool any = false;
    for (const Source& source : sources_) {
      const Slice& slice = source.slices[round];
      if (slice.size == 0) {
        continue;
      }
      if (!std::exchange(any, true)) {
        std::fill(mask_.begin(), mask_.end(), std::byte{0});
      }
      if (source.rank != rank_) {
        receives_.receive_now(source.rank, data_tag, packed_.data(), slice.size);
      }
      const std::int64_t origin =
          shares_[source.rank].displacement - window_start(rank_ / spacing_, round);
      const auto place = [&](std::vector<std::byte>& into, const std::byte* packed) {
        const weft_buffer tiles{
            reinterpret_cast<void*>(reinterpret_cast<std::intptr_t>(into.data()) + origin),
            (slice.position + slice.size - 1) / source.type->size + 1, source.type.get()};
        host->data->unpack(&tiles, slice.position,
                           {const_cast<std::byte*>(packed), static_cast<std::size_t>(slice.size)});
      };
      place(window_, source.rank == rank_ ? own_data(slice) : packed_.data());
      place(mask_, ones_.data());
    }
    return any;
  }

  /// Closes the gaps up, and writes the window through a view of the bytes that were given.
  void write_window(std::int64_t start) {
    const auto find = [&](std::size_t from, std::byte value) -> std::size_t {
      const void* found =
          std::memchr(mask_.data() + from, static_cast<int>(value), mask_.size() - from);
      return found != nullptr ? static_cast<const std::byte*>(found) - mask_.data() : mask_.size();
    };
    std::vector<weft_io_piece> pieces;
    std::size_t size = 0;
    for (std::size_t begin = find(0, given); begin < mask_.size();) {
      const std::size_t end = find(begin, std::byte{0});
      pieces.push_back({static_cast<std::int64_t>(begin), static_cast<std::int64_t>(size)});
      if (size != begin) {
        std::memmove(&window_[size], &window_[begin], end - begin);
      }
      size += end - begin;
      begin = find(end, given);
    }
    pieces.push_back({0, static_cast<std::int64_t>(size)});
    const weft_datatype tile{.size = pieces.back().position, .extent = window_size_};
    const weft_io_view view{start, &tile, pieces.data(), pieces.size() - 1};
    write_pieces(file_, {.view = &view, .data = {window_.data(), size}}, settings_);
  }

  static constexpr std::byte given{1};

  const File& file_;
  const weft_io_access& access_;
  Settings settings_;
  std::int64_t window_size_;
  std::vector<Share> shares_;
  Span span_;
  int rank_;
  int aggregators_;
  int spacing_;  ///< Between the ranks of the aggregators, which spreads them over the nodes.
  std::int64_t rounds_;
  Transfers sends_;
  Transfers receives_;
  std::vector<std::vector<Slice>> own_slices_;  ///< By aggregator and round.
  std::vector<Source> sources_;                 ///< None, unless this rank aggregates.
  std::vector<std::byte> packed_;
  std::vector<std::byte> window_;
  std::vector<std::byte> mask_;
  std::vector<std::byte> ones_;
  std::exception_ptr failure_;
};

}  // namespace

bool write_together(const File& file, const weft_io_access& access) {
  const weft_io_view& view = *access.view;
  Share own{span_of(access),
            static_cast<std::int64_t>(access.data.size),
            view.displacement,
            static_cast<std::int64_t>(host->data->export_type(view.type).size),
            has_small_pieces(view, file.settings),
            is_ordered(access)};
  std::vector<Share> shares = gather_from_all(file.communicator, own);

  Span whole{std::numeric_limits<std::int64_t>::max(), 0};
  std::int64_t total = 0;
  int writers = 0;
  bool small_pieces = false;
  for (const Share& share : shares) {
    if (share.size > 0) {
      if (share.ordered == 0) {
        return false;
      }
      whole = {std::min(whole.begin, share.span.begin), std::max(whole.end, share.span.end)};
      total += share.size;
      ++writers;
      small_pieces |= share.small_pieces != 0;
    }
  }
  if (writers < 2 || !small_pieces || total < (whole.end - whole.begin) / sparsest) {
    return false;
  }
  std::optional<Aggregation> aggregation;
  fail_together(file.communicator,
                [&] { aggregation.emplace(file, access, std::move(shares), whole); });
  fail_together(file.communicator, [&] { aggregation->run(); });
  return true;
}

}  // namespace weft::posix
