// MPI_Pack and its relatives. The native packed form is the data alone, with no header.
#include <string_view>

#include "calls/datatype.hpp"
#include "data/checked_memory.hpp"
#include "mpi/datatype/arithmetic.hpp"
#include "mpi/datatype/external32.hpp"

namespace weft::calls {
namespace {

/// The `size` bytes at `position` of the program's buffer of packed data.
std::span<std::byte> packed_range(const void* base, Count room, Count position, Count size,
                                  const char* argument) {
  if (position < 0 || position > room) {
    fail(MPI_ERR_ARG, "position is {}, which lies outside the {} bytes of {}", position, room,
         argument);
  }
  if (size > room - position) {
    fail(MPI_ERR_TRUNCATE, "the data takes {} bytes, but {} has only {} after position {}", size,
         argument, room - position, position);
  }
  if (size == 0) {
    return {};
  }
  if (base == nullptr) {
    fail(MPI_ERR_BUFFER, "{} is a null pointer", argument);
  }
  return {static_cast<std::byte*>(const_cast<void*>(base)) + position,
          static_cast<std::size_t>(size)};
}

/// Returns `packed`, once a memory checker has seen it and the data. `touch` is for `packed`.
std::span<std::byte> shown_with(const Buffer& data, std::span<std::byte> packed, Touch touch) {
  if (under_checker()) [[unlikely]] {
    require_addressable(data, touch == Touch::read ? Touch::write : Touch::read);
    require_addressable(weft_run{packed.data(), packed.size()}, touch);
  }
  return packed;
}

Count external_size(std::string_view datarep, Count count, const weft_datatype& type) {
  if (datarep != "external32") {
    fail(MPI_ERR_UNSUPPORTED_DATAREP, "datarep is '{}', but only 'external32' is defined", datarep);
  }
  return checked_product(count, Datatype::of(type).external_size());
}

}  // namespace

void pack(const Buffer& inbuf, void* outbuf, Count outsize, Count& position,
          Communicator& /*comm*/) {
  weft::pack(inbuf, 0,
             shown_with(inbuf, packed_range(outbuf, outsize, position, inbuf.size(), "outbuf"),
                        Touch::write));
  position += inbuf.size();
}

void unpack(const void* inbuf, Count insize, Count& position, const Buffer& outbuf,
            Communicator& /*comm*/) {
  weft::unpack(outbuf, 0,
               shown_with(outbuf, packed_range(inbuf, insize, position, outbuf.size(), "inbuf"),
                          Touch::read));
  position += outbuf.size();
}

void pack_size(Count incount, Datatype& datatype, Communicator& /*comm*/, Count& size) {
  size = checked_product(incount, datatype.size);
}

void pack_external(const char* datarep, const Buffer& inbuf, void* outbuf, Count outsize,
                   Count& position) {
  const Count size = external_size(datarep, inbuf.count, *inbuf.layout);
  write_external32(inbuf, shown_with(inbuf, packed_range(outbuf, outsize, position, size, "outbuf"),
                                     Touch::write)
                              .data());
  position += size;
}

void unpack_external(const char* datarep, const void* inbuf, Count insize, Count& position,
                     const Buffer& outbuf) {
  const Count size = external_size(datarep, outbuf.count, *outbuf.layout);
  read_external32(
      shown_with(outbuf, packed_range(inbuf, insize, position, size, "inbuf"), Touch::read).data(),
      outbuf);
  position += size;
}

void pack_external_size(const char* datarep, Count incount, Datatype& datatype, Count& size) {
  size = external_size(datarep, incount, datatype);
}

}  // namespace weft::calls
