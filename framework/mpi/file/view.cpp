// Checking a view, and finding places in it.
#include "mpi/file/view.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <optional>

namespace weft {
namespace {

/// Is shown a filetype's runs. It joins those that adjoin, and stops at one that is out of order.
struct PieceCensus {
  static int visit(void* context, weft_run run) {
    return static_cast<PieceCensus*>(context)->add(reinterpret_cast<std::intptr_t>(run.base),
                                                   static_cast<Count>(run.size));
  }

  int add(Count offset, Count size) {
    if (count == 0 || offset != last_end) {
      if (offset < (may_overlap ? last_offset : last_end)) {
        misfit = offset;
        return 0;
      }
      if (count++ < room) {
        pieces.push_back({offset, position});
      }
      last_offset = offset;
    }
    last_end = offset + size;
    position += size;
    return 1;
  }

  bool may_overlap;
  /// `pieces` has it beforehand, so that the visitor cannot throw across the boundary.
  Count room;
  std::vector<weft_io_piece> pieces;
  Count count = 0;
  Count position = 0;
  Count last_offset = 0;
  Count last_end = 0;
  std::optional<Count> misfit;
};

std::size_t list_by_outline(const weft_io_view* view, std::int64_t position, weft_io_piece* pieces,
                            std::size_t room) {
  return static_cast<const Outline*>(view->outline)->list(position, {pieces, room + 1});
}

}  // namespace

View::View(Count displacement, Datatype& etype, Datatype& filetype,
           const Representation& representation, Use use, Count most_listed)
    : displacement_(displacement),
      etype_(&etype),
      filetype_(&filetype),
      representation_(&representation),
      unit_(representation.image_of(etype)->size),
      image_(representation.image_of(filetype)) {
  take_pieces(use, most_listed);
  if (displacement < 0) {
    fail(MPI_ERR_ARG, "argument 'disp' is {}, but may not be negative", displacement);
  }
  if (image_->size != 0 && (unit_ == 0 || image_->size % unit_ != 0)) {
    fail(MPI_ERR_TYPE, "a filetype of {} bytes is not made of etypes of {} bytes", image_->size,
         unit_);
  }
  if (image_->extent < 0) {
    fail(MPI_ERR_TYPE, "the filetype has the negative extent {}", image_->extent);
  }
}

void View::take_pieces(Use use, Count most_listed) {
  const Buffer tile(nullptr, 1, *image_);
  PieceCensus census{.may_overlap = use == Use::reading,
                     .room = std::min(count_runs(tile), most_listed)};
  census.pieces.reserve(census.room + 1);
  visit_runs(tile, PieceCensus::visit, &census);
  if (census.misfit && *census.misfit < census.last_offset) {
    fail(MPI_ERR_IO,
         "the displacements of a view's types may not be negative or decrease, and this one {} {}",
         census.count == 0 ? "starts at" : "goes back to", *census.misfit);
  }
  if (census.misfit) {
    fail(MPI_ERR_IO, "a view for writing may not overlap itself, and this one does at byte {}",
         *census.misfit);
  }
  piece_count_ = census.count;
  if (census.count > census.room) {
    outline_ = std::make_unique<Outline>(*image_);
  } else {
    pieces_ = std::move(census.pieces);
    pieces_.push_back({0, census.position});
  }
}

weft_io_view View::plain() const {
  if (outline_) {
    return {displacement_, image_.get(), nullptr, piece_count_, list_by_outline, outline_.get()};
  }
  return {displacement_, image_.get(), pieces_.data(), piece_count_};
}

Count View::position_of(Count offset, Count size) const {
  if (offset < 0) {
    fail(MPI_ERR_ARG, "the offset is {}, but may not be negative", offset);
  }
  if (image_->size == 0) {
    if (size > 0) {
      fail(MPI_ERR_IO, "the view is empty, so it has no room for {} bytes", size);
    }
    return 0;
  }
  if (size % unit_ != 0) {
    fail(MPI_ERR_IO, "{} bytes are no whole number of the view's etypes, which have {}", size,
         unit_);
  }
  const __int128 end = __int128{offset} * unit_ + size;
  const Count limit = std::numeric_limits<Count>::max() / 2;
  if (end > limit || displacement_ + end / image_->size * image_->extent +
                             image_->true_lower_bound + image_->true_extent >
                         limit) {
    fail(MPI_ERR_ARG, "the offset {} lies beyond the largest file, of 2^62 bytes", offset);
  }
  return offset * unit_;
}

// Tiles that overlap do not spoil a view: programs resize a filetype, and then use one tile of it.
void View::require_distinct_bytes(Count position, Count size) const {
  if (image_->extent >= image_->true_extent || size == 0) {
    return;
  }
  const Count first = position / image_->size;
  const Count last = (position + size - 1) / image_->size;
  const auto part_of = [&](Count tile) {
    return Stretch{std::max(position, tile * image_->size),
                   std::min(position + size, (tile + 1) * image_->size)};
  };
  // Tiles further apart than this cannot meet. The second is whole, so later ones repeat it.
  const Count reach = image_->true_extent / std::max<Count>(image_->extent, 1);
  for (const Count tile : {first, first + 1}) {
    for (Count other = tile + 1; other <= std::min(last, tile + reach); ++other) {
      require_apart(part_of(tile), part_of(other));
    }
  }
}

View::Offsets View::rest_of_piece(Count position) const {
  const Count within = position % image_->size;
  std::array<weft_io_piece, 2> listed{};
  const weft_io_piece* piece = listed.data();
  if (outline_) {
    outline_->list(within, listed);
  } else {
    const weft_io_view view = plain();
    piece = &pieces_[weft_io_piece_at(&view, within)];
  }
  const Count origin = displacement_ + position / image_->size * image_->extent + piece->offset;
  return {origin + (within - piece->position), origin + (piece[1].position - piece->position)};
}

void View::require_apart(Stretch one, Stretch other) const {
  const auto next_of = [&](Stretch stretch) {
    const Offsets piece = rest_of_piece(stretch.position);
    return Offsets{piece.begin, std::min(piece.end, piece.begin + stretch.end - stretch.position)};
  };
  while (one.position < one.end && other.position < other.end) {
    const Offsets ones = next_of(one);
    const Offsets others = next_of(other);
    if (ones.end <= others.begin) {
      one.position += ones.end - ones.begin;
    } else if (others.end <= ones.begin) {
      other.position += others.end - others.begin;
    } else {
      fail(MPI_ERR_IO,
           "the view's tiles overlap, so byte {} would be written twice: the filetype spans {} "
           "bytes, but has the extent {}",
           std::max(ones.begin, others.begin), image_->true_extent, image_->extent);
    }
  }
}

Count View::byte_offset(Count offset) const {
  const weft_io_view view = plain();
  const Count position = position_of(offset, 0);
  return image_->size == 0 ? displacement_ : weft_io_offset_of(&view, position);
}

Count View::end_of(Count file_size) const {
  if (image_->size == 0) {
    return 0;
  }
  const weft_io_view view = plain();
  const Count tiles = file_size / std::max<Count>(image_->extent, 1) + 1;
  return (weft_io_position_at(&view, file_size, 0, tiles * image_->size) + unit_ - 1) / unit_;
}

}  // namespace weft
