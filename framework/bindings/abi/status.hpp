// Statuses of another library's ABI as ours. Both keep the length, and whether the request was
// cancelled, in the first two of their private ints.
#pragma once

#include "abi/arguments.hpp"

namespace weft::abi {

/// Ours.
struct Status {
  int source;
  int tag;
  int error;
  int internal[5];
};

/// A status that the call fills in, wholly or in part.
struct FreshStatus {
  static Status in(const MPI_Status& /*given*/) { return {untouched, 0, untouched, {}}; }
  static void out(const Status& status, MPI_Status& given) {
    if (status.source != untouched) [[likely]] {
      given.MPI_SOURCE = abi::out<domain::Rank>(status.source);
      given.MPI_TAG = abi::out<domain::Tag>(status.tag);
      std::copy_n(status.internal, 2, given.MPI_internal);
    }
    if (status.error != untouched) [[unlikely]] {
      given.MPI_ERROR = abi::out<domain::Code>(status.error);
    }
  }
};

/// A status that the call reads. Any of its fields may never have been set.
struct FilledStatus {
  static Status in(const MPI_Status& given) {
    return {abi::in<domain::Rank>(given.MPI_SOURCE),
            abi::in<domain::Tag>(given.MPI_TAG),
            abi::in<domain::Code>(given.MPI_ERROR),
            {given.MPI_internal[0], given.MPI_internal[1]}};
  }
  static void out(Status status, MPI_Status& given) {
    if (status.error == in(given).error) {
      status.error = untouched;
    }
    FreshStatus::out(status, given);
  }
};

template <class Conversion, class Given>
class OneStatus {
 public:
  explicit OneStatus(Given* given)
      : given_(given != MPI_STATUS_IGNORE ? given : nullptr),
        status_(Conversion::in(given_ != nullptr ? *given_ : MPI_Status{})) {}
  OneStatus(const OneStatus&) = delete;
  ~OneStatus() {
    if constexpr (!std::is_const_v<Given>) {
      if (given_ != nullptr) {
        Conversion::out(status_, *given_);
      }
    }
  }
  operator Status*() { return given_ != nullptr ? &status_ : nullptr; }

 private:
  Given* given_;
  Status status_;
};

using StatusIn = OneStatus<FilledStatus, const MPI_Status>;
using StatusInout = OneStatus<FilledStatus, MPI_Status>;
using StatusOut = OneStatus<FreshStatus, MPI_Status>;

struct Statuses : adapter::ConvertedArray<FreshStatus, MPI_Status> {
  Statuses(MPI_Status* given, int count)
      : ConvertedArray(given != MPI_STATUSES_IGNORE ? given : nullptr, count) {}
};

/// A status of ours, which a callback of the program's fills in.
class LentStatus {
 public:
  explicit LentStatus(Status* ours) : ours_(ours) { FreshStatus::out(*ours, theirs_); }
  LentStatus(const LentStatus&) = delete;
  ~LentStatus() { *ours_ = FilledStatus::in(theirs_); }
  operator MPI_Status*() { return &theirs_; }

 private:
  Status* ours_;
  MPI_Status theirs_{};
};

}  // namespace weft::abi
