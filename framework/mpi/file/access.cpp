// One access: converting the data, finding its place, and handing it to the io.
#include "mpi/file/access.hpp"

#include "mca/answers.hpp"

namespace weft {
namespace {

/// For a start at the shared pointer, whose offset is not yet known, it is 0.
Count own_offset(const File& file, Start start) {
  if (start.kind == Start::Kind::shared_pointer || start.kind == Start::Kind::rank_order) {
    return 0;
  }
  file.require_random_access();
  return start.kind == Start::Kind::given ? start.offset : file.pointer.offset();
}

}  // namespace

Access::Access(File& file, Direction direction, Company company, Start start, const Buffer& memory)
    : file_(&file),
      view_(file.view),
      writing_(direction == Direction::write),
      collective_(company == Company::collective),
      meeting_((writing_ && collective_) || start.kind == Start::Kind::rank_order),
      plain_view_(view_->plain()) {
  step([&] {
    writing_ ? file.require_writable() : file.require_readable();
    bytes_.emplace(memory, view_->representation(), direction, file.stage_limit());
    // The standard forbids this, but an io must still see one collective at a time.
    if (collective_ && file.split) {
      file.pending.await_io();
    }
    if (writing_ && start.kind == Start::Kind::own_pointer) {
      file.pending.await_own_pointer();
    }
    const Count position = view_->position_of(own_offset(file, start), bytes_->size());
    if (writing_) {
      view_->require_distinct_bytes(position, bytes_->size());
      bytes_->fill();
    }
  });
  moved_ = bytes_->size();
  try {
    plain_ = {&plain_view_,        view_->position_of(take_place(start), bytes_->size()),
              bytes_->run(),       collective_ ? 1 : 0,
              file.atomic ? 1 : 0, bytes_->stream()};
  } catch (const std::exception&) {
    settle_pointer(false);
    throw;
  }
}

Count Access::take_place(Start start) {
  const Count etypes = bytes_->size() / unit();
  switch (start.kind) {
    case Start::Kind::own_pointer:
      stretch_ = writing_ ? file_->pointer.take_for_writing(etypes)
                          : file_->pointer.take_for_reading(etypes);
      return stretch_->offset;
    case Start::Kind::shared_pointer:
      return file_->shared_pointer.advance(etypes);
    case Start::Kind::rank_order:
      return file_->shared_pointer.advance_in_rank_order(etypes);
    default:
      return start.offset;
  }
}

weft_status Access::start(weft_completion* completion) {
  if (plain_.stream != nullptr && view_->representation().kind == Representation::Kind::users) {
    return WEFT_DECLINED;  // Only the program's own threads may run its functions.
  }
  return writing_ ? file_->ask<&weft_io::start_write>(&plain_, completion)
                  : file_->ask<&weft_io::start_read>(&plain_, &moved_, completion);
}

void Access::perform() {
  writing_ ? file_->call<&weft_io::write>(&plain_) : file_->call<&weft_io::read>(&plain_, &moved_);
}

void Access::settle_pointer(bool succeeded) {
  const Count used = succeeded && moved_ > 0 ? moved_ / unit() : 0;
  if (stretch_ && used < bytes_->size() / unit()) {
    file_->pointer.cut_short(*stretch_, used);
  }
  stretch_.reset();
}

Count Access::deliver() {
  if (moved_ < 0 || moved_ > bytes_->size()) {
    fail_result(file_->any_entry(), "read' or 'start_read",
                fmt::format("{} bytes where {} were asked for", moved_, bytes_->size()));
  }
  return writing_ ? bytes_->conclude_write() : bytes_->deliver(moved_);
}

Count access(File& file, Direction direction, Company company, Start start, const Buffer& memory) {
  const Concerning concerning(
      file, company == Company::collective ? Concern::all_ranks : Concern::own_work);
  Access whole(file, direction, company, start, memory);
  whole.step([&] { whole.perform(); });
  whole.settle_pointer(true);
  return whole.deliver();
}

}  // namespace weft
