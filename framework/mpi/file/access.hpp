// Reading and writing, in every form. The forms differ in where they start and who takes part.
#pragma once

#include <optional>
#include <weft/agreement.hpp>

#include "mpi/file/file.hpp"
#include "mpi/file/file_bytes.hpp"

namespace weft {

enum class Company { alone, collective };

/// Where an access starts.
struct Start {
  enum class Kind { given, own_pointer, shared_pointer, rank_order } kind;
  Count offset = 0;  ///< In etypes, if it is given.
};

/// One access, and all that its io borrows. It goes through its functions in their order.
class Access {
 public:
  /// Checks the access, converts what is to be written, and moves the pointer that it starts at
  /// past itself. Waits.
  Access(File& file, Direction direction, Company company, Start start, const Buffer& memory);
  Access(const Access&) = delete;
  ~Access() { settle_pointer(false); }

  /// Runs `work`. Where the ranks have to meet, the failure of one is thrown on all.
  template <class Work>
  void step(Work work) const {
    const auto watched = [&] {
      try {
        work();
      } catch (const Error& error) {
        note_failure(error);
        throw;
      }
    };
    meeting_ ? fail_together(&file_->communicator(), watched) : watched();
  }
  /// Other ranks may wait for a collective access that a death has made this one give up, so that
  /// breaks the file's communicator.
  void note_failure(const Error& error) const {
    if (collective_ && error.error_class() == MPI_ERR_PROC_ABORTED) {
      file_->communicator().health.break_down(error.what());
    }
  }

  /// Answers as the io's `start_read` or `start_write` does.
  weft_status start(weft_completion* completion);
  /// Moves the bytes, and waits.
  void perform();
  /// Leaves the own pointer after the etypes that were moved.
  void settle_pointer(bool succeeded);
  /// Returns the bytes of the memory that were moved, which are fewer only at the end of the file.
  Count deliver();
  bool delivery_calls_users_function() const {
    return !writing_ && view_->representation().kind == Representation::Kind::users;
  }

 private:
  Count unit() const { return std::max<Count>(view_->unit(), 1); }
  /// Returns where the access starts, in etypes.
  Count take_place(Start start);

  Ref<File> file_;
  Ref<View> view_;
  bool writing_;
  bool collective_;
  /// Where the ranks have to meet, none may leave early with an error of its own.
  bool meeting_;
  std::optional<FileBytes> bytes_;
  /// What was taken from the own pointer, until that is settled.
  std::optional<OwnPointer::Stretch> stretch_;
  weft_io_view plain_view_;
  weft_io_access plain_{};
  Count moved_ = 0;
};

/// A whole blocking access. Returns what `Access::deliver` does.
Count access(File& file, Direction direction, Company company, Start start, const Buffer& memory);

}  // namespace weft
