// Two reductions decide whether to gather, and tell each aggregator how many ranks have data for
// it. Those ranks then speak up, so nobody keeps or sends anything for a rank that it has no
// business with.
//
// A message that a death has ended stops nobody, since the living still wait for each other's
// parcels. The write fails at its end.
#include "aggregation.hpp"

#include <array>
#include <exception>

#include "sums.hpp"

namespace weft::posix {
namespace {

/// Windows that hold less data than this fraction are not worth their messages.
constexpr std::int64_t sparsest = 64;

bool has_small_pieces(const weft_io_access& access, const Settings& settings) {
  const weft_io_view& view = *access.view;
  const bool dense = view.type->dense != 0;
  const std::int64_t piece =
      dense ? size_of(access) : view.type->size / static_cast<std::int64_t>(view.piece_count);
  // Nodes that write into one stripe take its lock from each other.
  const bool shares_stripes =
      settings.storage.striped != 0 && std::min(piece, size_of(access)) < settings.storage.unit;
  return shares_stripes || (!dense && piece < settings.small_piece);
}

/// What the ranks with data have in common.
struct Survey {
  /// Collective.
  static Survey of(const File& file, const weft_io_access& access) {
    std::array<std::int64_t, 7> greatest{};
    greatest.fill(INT64_MIN);
    if (access.data.size != 0) {
      const Span span = span_of(access);
      // A view for writing does not overlap itself, but its tiles may.
      const bool tiles_interleave = access.view->type->extent < access.view->type->true_extent;
      greatest = {-span.begin,
                  span.end,
                  size_of(access),
                  -file.rank,
                  file.rank,
                  has_small_pieces(access, file.settings) ? 1 : 0,
                  tiles_interleave ? 1 : 0};
    }
    reduce_among_all(file.communicator, WEFT_OP_MAX, greatest);
    const auto [begin, end, size, first, last, small, interleaved] = greatest;
    if (size <= 0) {
      return {};
    }
    return {{-begin, end}, size, -first != last && small != 0 && interleaved == 0};
  }

  Span whole;
  std::int64_t largest_share = 0;
  /// Several ranks write, some in small pieces, and everyone's offsets rise with its positions.
  bool suits_gathering = false;
};

}  // namespace

std::shared_ptr<Aggregation> Aggregation::agree(File& file, const weft_io_access& access) {
  if (access.collective == 0 || access.atomic != 0 || file.settings.gathering == 0) {
    return nullptr;
  }
  const Survey survey = Survey::of(file, access);
  if (!survey.suits_gathering) {
    return nullptr;
  }
  // The sources of each aggregator, then the bytes, then the failures.
  const std::int64_t aggregators = file.settings.aggregators;
  std::vector<std::int64_t> sums =
      or_fatal([&] { return std::vector<std::int64_t>(aggregators + 2); });
  std::shared_ptr<Aggregation> made;
  sum_or_fail_together(file.communicator, sums, [&] {
    made = std::make_shared<Aggregation>(file, access, survey.whole, survey.largest_share);
    std::ranges::transform(made->first_offsets_, sums.begin(),
                           [](std::int64_t offset) { return offset != no_offset ? 1 : 0; });
    sums[aggregators] = size_of(access);
  });
  if (sums[aggregators] < (survey.whole.end - survey.whole.begin) / sparsest) {
    return nullptr;
  }
  const weft_status status =
      guarded([&] { made->introduce(file, made->collector_ ? sums[made->aggregator_] : 0); });
  // The core tells the others only of a setback.
  is_setback(status) ? check(status) : or_fatal([&] { return check(status); });
  return made;
}

Aggregation::Aggregation(const File& file, const weft_io_access& access, Span whole,
                         std::int64_t largest)
    : settings_(file.settings),
      largest_share_(largest),
      domains_(file.communicator, settings_, whole),
      sender_(file.communicator, access, domains_, news_),
      first_offsets_(sender_.first_offsets()) {
  for (int aggregator = 0; aggregator < domains_.count(); ++aggregator) {
    if (domains_.rank_of(aggregator) == file.rank &&
        domains_.next_of(aggregator, whole.begin) < whole.end) {
      aggregator_ = aggregator;
      collector_.emplace(file, domains_, sender_, news_);
    }
  }
}

// No note of the next write can come before this rank has taken part in its reductions.
void Aggregation::introduce(File& file, std::int64_t own_sources) {
  std::vector<Source>& sources = file.mailbox.sources;
  for (int aggregator = 0; aggregator < domains_.count(); ++aggregator) {
    const std::int64_t offset = first_offsets_[aggregator];
    if (offset != no_offset && aggregator == aggregator_) {
      sources.push_back({offset, file.rank});
    } else if (offset != no_offset) {
      send_note(file.communicator, domains_.rank_of(aggregator), Note::first_parcel, offset);
    }
  }
  if (collector_) {
    file.mailbox.open(file.communicator);
    wait_within(file.communicator, "the other ranks' parts of a collective write",
                [&] { return std::ssize(sources) == own_sources; });
    collector_->expect(std::exchange(sources, {}));
  }
}

/// Returns true once a window is full, or nothing is left to do.
bool Aggregation::advance() {
  sender_.advance();
  if (collector_ && !collector_->advance()) {
    return false;
  }
  return (collector_ && collector_->has_window()) || sender_.finished();
}

void Aggregation::run(Carrier& carrier) {
  std::exception_ptr failure;
  while (true) {
    carrier.drive([&] { return or_fatal([&] { return advance(); }); }, news_);
    if (!collector_ || !collector_->has_window()) {
      break;
    }
    try {
      if (!failure && !collector_->failure()) {
        carrier.block([&] { collector_->write_window(settings_); });
      }
    } catch (const std::exception&) {
      failure = std::current_exception();
    }
    collector_->drop_window();
  }
  for (const std::exception_ptr& each : {collector_ ? collector_->failure() : nullptr,
                                         sender_.take_setback(), failure, sender_.failure()}) {
    if (each) {
      std::rethrow_exception(each);
    }
  }
}

}  // namespace weft::posix
