// Finding places in a buffer by its bytes in the file, and converting between two of them.
#include "mpi/file/converter.hpp"

#include <algorithm>

#include "mpi/datatype/external32.hpp"
#include "mpi/datatype/signature.hpp"
#include "runtime/progress/gate.hpp"

namespace weft {
namespace {

/// `sum` plus the product.
Count add_bytes(Count sum, Count count, Count size) {
  Count product = 0;
  if (__builtin_mul_overflow(count, size, &product) || __builtin_add_overflow(sum, product, &sum)) {
    fail(MPI_ERR_ARG, "the buffer would take more than 2^63 bytes in the file's representation");
  }
  return sum;
}

}  // namespace

Converter::Converter(const Buffer& memory, const Representation& representation)
    : memory_(memory),
      type_(Datatype::of(*memory.layout)),
      representation_(representation),
      end_{memory.count * type_.basic_count(), add_bytes(0, memory.count, size_of(type_))} {}

Count Converter::size_of(const Datatype& type) {
  if (representation_.kind == Representation::Kind::external32) {
    return type.external_size();
  }
  if (const auto known = sizes_.find(&type); known != sizes_.end()) {
    return known->second;
  }
  if (type.predefined != nullptr) {
    return sizes_[&type] = representation_.size_of_predefined(type);
  }
  Count lap = 0;
  for (const weft_dt_block& block : type.blocks.view()) {
    lap = add_bytes(lap, block.length, size_of(Datatype::of(*block.type)));
  }
  return sizes_[&type] = add_bytes(0, laps_of(type), lap);
}

Converter::Mark Converter::mark_within(Count file_bytes, Pairs pairs) {
  return file_bytes >= end_.file_bytes ? end_ : mark_in_items(type_, file_bytes, pairs);
}

/// An item of the type takes some bytes of the file.
Converter::Mark Converter::mark_in_items(const Datatype& type, Count file_bytes, Pairs pairs) {
  const bool indivisible =
      type.predefined != nullptr && (pairs == Pairs::whole || type.basic_count() == 1);
  const Count laps = indivisible ? 1 : laps_of(type);
  const Count lap_size = size_of(type) / laps;
  const Count whole_laps = file_bytes / lap_size;
  Mark mark{whole_laps * (type.basic_count() / laps), whole_laps * lap_size};
  if (indivisible || mark.file_bytes == file_bytes) {
    return mark;
  }
  for (const weft_dt_block& block : type.blocks.view()) {
    const Datatype& part = Datatype::of(*block.type);
    const Count size = block.length * size_of(part);
    if (mark.file_bytes + size > file_bytes) {
      const Mark inner = mark_in_items(part, file_bytes - mark.file_bytes, pairs);
      return {mark.elements + inner.elements, mark.file_bytes + inner.file_bytes};
    }
    mark = {mark.elements + block.length * part.basic_count(), mark.file_bytes + size};
  }
  return mark;
}

Count Converter::memory_bytes(Mark mark) const {
  return mark.elements == end_.elements ? memory_.size() : type_.bytes_in(mark.elements);
}

// A representation with no conversion function gets the bytes as they are in memory.
Count Converter::room_for(Mark from, Mark to) const {
  return std::max(to.file_bytes - from.file_bytes, memory_bytes(to) - memory_bytes(from));
}

void Converter::call_program(const Representation::Conversion& function, Mark from, Mark to,
                             std::byte* file) const {
  const Publication published(&const_cast<Datatype&>(type_));
  const Outside outside(Pause::users_function);
  if (function(memory_.base, published.handle(), to.elements - from.elements, file,
               from.elements) != MPI_SUCCESS) {
    fail(MPI_ERR_CONVERSION, "a conversion function of '{}' failed", representation_.name);
  }
}

void Converter::encode(Mark from, Mark to, std::byte* file) const {
  if (representation_.kind == Representation::Kind::external32) {
    write_external32(memory_, file, {from.elements, to.elements - from.elements});
  } else if (representation_.write) {
    call_program(representation_.write, from, to, file);
  } else {
    const Count offset = memory_bytes(from);
    pack(memory_, offset, {file, static_cast<std::size_t>(memory_bytes(to) - offset)});
  }
}

void Converter::decode(Mark from, Mark to, std::byte* file) const {
  if (representation_.kind == Representation::Kind::external32) {
    read_external32(file, memory_, {from.elements, to.elements - from.elements});
  } else if (representation_.read) {
    call_program(representation_.read, from, to, file);
  } else {
    const Count offset = memory_bytes(from);
    unpack(memory_, offset, {file, static_cast<std::size_t>(memory_bytes(to) - offset)});
  }
}

}  // namespace weft
