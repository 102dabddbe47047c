// Converting any stretch of a buffer's basic elements to or from a file's representation.
#pragma once

#include <map>

#include "mpi/file/representation.hpp"

namespace weft {

class Converter {
 public:
  /// A place between two basic elements, by what lies before it.
  struct Mark {
    Count elements = 0;
    Count file_bytes = 0;
  };
  /// The program gives a pair such as MPI_DOUBLE_INT a size of its own, so it is converted whole
  /// unless the file ends within it.
  enum class Pairs { whole, may_be_cut };

  /// The representation is not native. It may call the program's extent function.
  Converter(const Buffer& memory, const Representation& representation);

  Mark end() const { return end_; }
  /// The last place with at most so many bytes of the file before it.
  Mark mark_within(Count file_bytes, Pairs pairs);
  /// The bytes in memory before a place.
  Count memory_bytes(Mark mark) const;
  /// What `file` must hold in the two that follow.
  Count room_for(Mark from, Mark to) const;
  void encode(Mark from, Mark to, std::byte* file) const;
  void decode(Mark from, Mark to, std::byte* file) const;

 private:
  Count size_of(const Datatype& type);
  Mark mark_in_items(const Datatype& type, Count file_bytes, Pairs pairs);
  void call_program(const Representation::Conversion& function, Mark from, Mark to,
                    std::byte* file) const;

  Buffer memory_;
  const Datatype& type_;
  const Representation& representation_;
  /// In a representation of the program's.
  std::map<const Datatype*, Count> sizes_;
  Mark end_;
};

}  // namespace weft
