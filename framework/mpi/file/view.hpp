// A rank's view of a file. The program counts in etypes, and an io component in bytes.
#pragma once

#include <weft/io.h>

#include <memory>
#include <vector>

#include "mpi/file/outline.hpp"
#include "mpi/file/representation.hpp"
#include "support/ref.hpp"

namespace weft {

class View : public Counted {
 public:
  enum class Use { reading, writing };

  /// Throws if the types do not make a view. With more than `most_listed` pieces, it keeps
  /// their outline in place of their list.
  View(Count displacement, Datatype& etype, Datatype& filetype,
       const Representation& representation, Use use, Count most_listed);

  Count displacement() const { return displacement_; }
  Datatype& etype() const { return *etype_; }
  Datatype& filetype() const { return *filetype_; }
  const Representation& representation() const { return *representation_; }
  /// The bytes of an etype in the file.
  Count unit() const { return unit_; }

  weft_io_view plain() const;
  /// The position in bytes of an offset in etypes. Throws unless `size` bytes can follow it.
  Count position_of(Count offset, Count size) const;
  /// Throws if tiles overlap so that `size` bytes from a position would share a byte of the file.
  void require_distinct_bytes(Count position, Count size) const;
  /// Where in the file an offset in etypes lies.
  Count byte_offset(Count offset) const;
  /// The first offset in etypes that lies at or after the end of a file of this size.
  Count end_of(Count file_size) const;

 private:
  /// Positions within one tile.
  struct Stretch {
    Count position;
    Count end;
  };

  struct Offsets {
    Count begin;
    Count end;
  };

  void take_pieces(Use use, Count most_listed);
  /// The offsets from that of a position to the end of its piece.
  Offsets rest_of_piece(Count position) const;
  void require_apart(Stretch one, Stretch other) const;

  Count displacement_;
  Ref<Datatype> etype_;
  Ref<Datatype> filetype_;
  const Representation* representation_;
  Count unit_;
  Ref<Datatype> image_;
  std::size_t piece_count_ = 0;
  /// It has one of the two.
  std::vector<weft_io_piece> pieces_;
  std::unique_ptr<const Outline> outline_;
};

}  // namespace weft
