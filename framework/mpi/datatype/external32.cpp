// Converting between a buffer's packed form and external32, a stretch at a time, as its type
// signature says.
#include "mpi/datatype/external32.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "mpi/datatype/numbers.hpp"
#include "mpi/datatype/predefined.hpp"
#include "mpi/datatype/signature.hpp"

namespace weft {
namespace {

static_assert(std::endian::native == std::endian::little);

template <int Size>
void reverse_each(const std::byte* from, std::byte* to, Count size) {
  for (Count at = 0; at < size; at += Size) {
    std::reverse_copy(from + at, from + at + Size, to + at);
  }
}

/// Turns round each number in `count` values that have the same size in both forms.
void reverse_values(const PredefinedType& row, const std::byte* from, std::byte* to, Count count) {
  constexpr std::array by_size{reverse_each<1>, reverse_each<2>, reverse_each<4>, reverse_each<8>,
                               reverse_each<16>};
  const unsigned number_size = row.family == TypeFamily::complex ? row.size / 2 : row.size;
  by_size[std::countr_zero(number_size)](from, to, count * row.size);
}

/// The bytes by which an integer whose top byte is `top` is made wider.
std::byte sign_filler(const PredefinedType& row, std::byte top) {
  return row.encoding == Encoding::signed_integer && top >= std::byte{0x80} ? std::byte{0xFF}
                                                                            : std::byte{0};
}

void encode_values(const PredefinedType& row, const std::byte* from, std::byte* to, Count count) {
  if (row.encoding == Encoding::extended) {
    for (Count index = 0; index < count * row.size / Count{sizeof(long double)}; ++index) {
      const auto value = load_number<long double>(from, index * sizeof(long double));
      const auto bytes = std::bit_cast<std::array<std::byte, 16>>(static_cast<Quad>(value));
      std::reverse_copy(bytes.begin(), bytes.end(), to + index * bytes.size());
    }
  } else if (row.size == row.external_size) {
    reverse_values(row, from, to, count);
  } else {
    for (; count > 0; --count, from += row.size, to += row.external_size) {
      const std::byte filler = sign_filler(row, from[row.external_size - 1]);
      if (std::count(from + row.external_size, from + row.size, filler) !=
          row.size - row.external_size) {
        fail(MPI_ERR_CONVERSION, "a value of {} does not fit the {} bytes that external32 gives it",
             row.name, row.external_size);
      }
      std::reverse_copy(from, from + row.external_size, to);
    }
  }
}

void decode_values(const PredefinedType& row, const std::byte* from, std::byte* to, Count count) {
  if (row.encoding == Encoding::extended) {
    for (Count index = 0; index < count * row.size / Count{sizeof(long double)}; ++index) {
      std::array<std::byte, 16> bytes{};
      std::reverse_copy(from + index * bytes.size(), from + (index + 1) * bytes.size(),
                        bytes.begin());
      store_number(to, index * sizeof(long double),
                   static_cast<long double>(std::bit_cast<Quad>(bytes)));
    }
  } else if (row.size == row.external_size) {
    reverse_values(row, from, to, count);
  } else {
    for (; count > 0; --count, from += row.external_size, to += row.size) {
      std::fill_n(std::reverse_copy(from, from + row.external_size, to),
                  row.size - row.external_size, sign_filler(row, *from));
    }
  }
}

/// Calls `convert(row, native, count)` for a buffer's `values`, in order, which pass through
/// a stage. `turn(offset, used, stage)` is called at the start, when the stage is used up, and at
/// the end: `used` bytes of the packed form, up to `offset`, were converted since the last turn.
template <class Convert, class Turn>
void convert_through_stage(const Buffer& buffer, Values values, Convert convert, Turn turn) {
  std::array<std::byte, 8192> stage;
  const Datatype& type = Datatype::of(*buffer.layout);
  Count offset = values.first != 0 ? type.bytes_in(values.first) : 0;
  Count used = 0;
  turn(offset, used, stage);
  auto visit = [&](const Datatype& basic, Count count) {
    const PredefinedType& row = *basic.predefined;
    count = std::min(count, values.count);
    values.count -= count;
    while (count > 0) {
      if (used + row.size > std::ssize(stage)) {
        turn(offset, std::exchange(used, 0), stage);
      }
      const Count taken = std::min(count, (std::ssize(stage) - used) / row.size);
      convert(row, stage.data() + used, taken);
      used += taken * row.size;
      offset += taken * row.size;
      count -= taken;
    }
    return values.count > 0;
  };
  visit_signature(type, buffer.count, visit, values.first);
  turn(offset, used, stage);
}

}  // namespace

void write_external32(const Buffer& from, std::byte* external, Values values) {
  convert_through_stage(
      from, values,
      [&](const PredefinedType& row, const std::byte* native, Count count) {
        encode_values(row, native, external, count);
        external += count * row.external_size;
      },
      [&](Count offset, Count /*used*/, std::span<std::byte> stage) {
        pack(from, offset, stage.first(std::min(std::ssize(stage), from.size() - offset)));
      });
}

void read_external32(const std::byte* external, const Buffer& to, Values values) {
  convert_through_stage(
      to, values,
      [&](const PredefinedType& row, std::byte* native, Count count) {
        decode_values(row, external, native, count);
        external += count * row.external_size;
      },
      [&](Count offset, Count used, std::span<std::byte> stage) {
        unpack(to, offset - used, stage.first(used));
      });
}

}  // namespace weft
