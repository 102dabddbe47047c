// Carrying out the puts, gets and updates that arrive as records.
#include "server.hpp"

#include <weft/osc/local.hpp>

namespace weft::osc_rdma {
namespace {

/// A piece of an operation whose target is the bytes at its address.
struct DensePiece {
  const Record& record;
  std::byte* target = displaced(nullptr, record.address);

  void read(std::size_t from, weft_run to, Outbox& answers) const {
    answers.copy_in(to.base, target + from, to.size);
  }

  void apply(std::byte* operand) const {
    if (record.operation != WEFT_OP_REPLACE) {
      const weft_datatype* element = host->data->predefined_type(record.element);
      const weft_buffer buffer{target, record.size / static_cast<std::uint32_t>(element->size),
                               element};
      check(host->data->reduce_packed(host->data->predefined_operation(record.operation),
                                      {operand, record.size}, &buffer, 0));
    } else if ((record.flags & Record::comparing) == 0 ||
               std::memcmp(target, operand + record.size, record.size) == 0) {
      move_bytes(target, operand, record.size);
    }
  }
};

struct LaidOutPiece {
  const Record& record;
  weft_buffer target;
  std::int64_t offset;

  void read(std::size_t from, weft_run to, Outbox& /*answers*/) const {
    host->data->pack(&target, offset + from, to);
  }

  void apply(std::byte* operand) const {
    if (record.operation == WEFT_OP_REPLACE) {
      host->data->unpack(&target, offset, {operand, record.size});
    } else {
      check(host->data->reduce_packed(host->data->predefined_operation(record.operation),
                                      {operand, record.size}, &target, offset));
    }
  }
};

template <class Piece>
void serve(const Piece& piece, const std::byte* operand, Outbox& answers) {
  const auto apply = [&] {
    if (piece.record.operation != WEFT_OP_NO_OP) {
      piece.apply(const_cast<std::byte*>(operand));
    }
  };
  if ((piece.record.flags & Record::fetching) == 0) {
    apply();
    return;
  }
  for (std::size_t sent = 0; sent < piece.record.size;) {
    Record part{Kind::answer};
    part.size = std::min(piece.record.size - sent, answers.largest_piece());
    answers.write(part, Departure::later, [&](std::byte* before) {
      piece.read(sent, {before, part.size}, answers);
      // The last part tells the origin that the update is done, so it must not leave any earlier.
      if (sent + part.size == piece.record.size) {
        apply();
      }
    });
    sent += part.size;
  }
}

}  // namespace

void Server::access(const Record& record, const std::byte* body, Outbox& answers) const {
  if ((record.flags & Record::laid_out) == 0) {
    serve(DensePiece{record}, body, answers);
    return;
  }
  const Place& place = *reinterpret_cast<const Place*>(body);
  const weft_buffer target{displaced(nullptr, record.address), place.count, type_.get()};
  serve(LaidOutPiece{record, target, place.offset}, body + sizeof(Place), answers);
}

void Server::take_type_part(const Record& record, const std::byte* body) {
  weft_run bytes{const_cast<std::byte*>(body), record.size};
  if ((record.flags & Record::continued) == 0) {
    type_so_far_.clear();  // The origin may have failed half way through another type.
  }
  if (record.address != 0 || !type_so_far_.empty()) {
    type_so_far_.insert(type_so_far_.end(), body, body + record.size);
    bytes = {type_so_far_.data(), type_so_far_.size()};
  }
  if (record.address == 0) {
    const weft_datatype* type = nullptr;
    check(host->data->import_type(bytes, &type));
    type_.reset(type);
    type_so_far_ = std::vector<std::byte>();
  }
}

}  // namespace weft::osc_rdma
