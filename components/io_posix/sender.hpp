// One rank's side of a gathered write: cutting its data into parcels, in the order of the file.
#pragma once

#include <exception>
#include <memory>
#include <vector>

#include "domains.hpp"
#include "parcels.hpp"

namespace weft::posix {

class Sender {
 public:
  struct Parcel {
    Label* label;
    const std::byte* data;
    Transfers transfers;
    /// While it waits for this rank's own collector, its position in the view; otherwise -1.
    std::int64_t kept_at = -1;
  };

  /// Takes all the memory that it will need. The access's offsets rise with its positions.
  Sender(weft_communicator* communicator, const weft_io_access& access, const Domains& domains,
         bool& news);

  /// By aggregator, the first offset that this rank has for it, or `no_offset`.
  std::vector<std::int64_t> first_offsets() const;
  /// Sends as many parcels as there is room for.
  void advance();
  bool finished() const;
  /// The oldest parcel that is for this rank itself, or null. It stays until `kept_at` is cleared.
  Parcel* own_parcel();
  /// Of the stream. From then on the parcels were empty.
  std::exception_ptr failure() const { return failure_; }
  /// Once it has finished: that of any of its messages, or null.
  std::exception_ptr take_setback();

 private:
  static bool is_free(const Parcel& parcel) {
    return parcel.kept_at < 0 && parcel.transfers.finished();
  }
  std::int64_t position_at(std::int64_t offset, std::int64_t from) const;
  std::int64_t next_offset_for(int aggregator) const;
  void list_rows(Label& label, Span window) const;
  void load(Parcel& parcel);
  void dispatch(Parcel& parcel);

  const weft_io_access& access_;
  const Domains& domains_;
  int rank_;
  /// The positions that are left.
  std::int64_t position_;
  std::int64_t end_;
  std::int64_t parcel_size_;
  std::vector<Parcel> parcels_;
  std::unique_ptr<Label[]> labels_;
  /// For a stream, room for the data of each parcel.
  std::unique_ptr<std::byte[]> stage_;
  std::exception_ptr failure_;
};

}  // namespace weft::posix
