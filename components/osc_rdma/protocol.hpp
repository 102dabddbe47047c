// What the ranks of a window say to each other. An active message holds any number of records, each
// followed by its body and padded to 8 bytes. A rank serves another's records in the order in which
// they were sent, and answers in that order, so an answer needs no name.
#pragma once

#include <weft/osc.h>

#include <cstddef>
#include <cstdint>

namespace weft::osc_rdma {

/// The tag of a message.
enum class Tag : std::uint8_t {
  plain,
  confirm  ///< Asks for an empty answer once its records have been served.
};

enum class Kind : std::uint8_t {
  /// Applies `operation` to `size` bytes: WEFT_OP_REPLACE for a put, WEFT_OP_NO_OP for a get. The
  /// body holds a Place if `laid_out`, the operand unless there is none, and then, if `comparing`,
  /// the value to compare with.
  access,
  /// `size` bytes of the exported datatype that later accesses use; `address` more are to come.
  /// They are its first, unless `continued`.
  datatype,
  /// The next `size` bytes of what the oldest unanswered record asked for. The way back may take
  /// shorter messages than the way there, so one record may get its answer in several parts.
  answer,
  /// The bytes at `address`, whose number is the body, come or go as a matched message. A put gets
  /// a receipt once they are there, out of the order of the answers.
  long_put,
  long_get,
  receipt,
  /// Wakes a rank, and gets an empty answer.
  roll_call,
  /// Comes before the answer to that, or to a long operation, if the program is not waiting in MPI.
  absence,
  /// Asks for the area that holds `address`, or for the only one if the window is not dynamic.
  look_up,
  /// Answers that with an AreaFacts and a key, or with nothing.
  area,
  /// The area that starts at `address` is being detached.
  forget,
  /// Ask for, grant and release the window's lock; `operation` is a weft_osc_lock.
  lock,
  granted,
  unlock,
  /// Between neighbours in the LockTree; `operation` is a LockWord.
  tree,
  /// After a death: asks a rank to use the tree no more, and says that it has no lease in use.
  retreat,
  retreated
};

struct Record {
  /// Bits of `flags`.
  static constexpr std::uint8_t fetching = 1;  ///< Asks for the bytes as they were before.
  static constexpr std::uint8_t comparing = 2;
  static constexpr std::uint8_t laid_out = 4;  ///< The bytes are not simply those at `address`.
  static constexpr std::uint8_t continued = 8;

  Kind kind;
  std::uint8_t operation = 0;
  /// The id of a predefined type.
  std::uint8_t element = 0;
  std::uint8_t flags = 0;
  std::uint32_t size = 0;
  std::uint64_t address = 0;
};

/// An access starts at `offset` in the packed form of `count` items of the datatype last sent.
struct Place {
  std::int64_t count;
  std::int64_t offset;
};

/// An area is described as the core describes a rank's memory.
using AreaFacts = weft_osc_member;

constexpr std::size_t body_size(const Record& record) {
  if (record.kind != Kind::access) {
    return record.size;
  }
  return ((record.flags & Record::laid_out) != 0 ? sizeof(Place) : 0) +
         (record.operation != WEFT_OP_NO_OP ? record.size : 0) +
         ((record.flags & Record::comparing) != 0 ? record.size : 0);
}

constexpr std::size_t padded(std::size_t size) {
  return (size + alignof(Record) - 1) & ~(alignof(Record) - 1);
}

}  // namespace weft::osc_rdma
