// Arguments of another library's ABI as ours. <mpi.h> is that library's here. A class in this file
// is a temporary, which writes its result back when it dies.
#pragma once

#include <algorithm>
#include <climits>
#include <cstring>
#include <string_view>

#include "abi/objects.hpp"
#include "adapter/array.hpp"
#include "adapter/cast.hpp"

namespace weft::abi {

/// Any handle of ours.
using Handle = void*;

}  // namespace weft::abi

#include "domains.hpp"

namespace weft::abi {

/// No result is ever this, so it marks one that the call has left alone.
inline constexpr int untouched = INT_MIN;

/// Whether the predefined handles of a kind are addresses. If not, a handle that the library makes
/// is the same number in both ABIs.
template <class Domain>
concept HasObjects = requires {
  Domain::object(0);
};

/// For any code but MPI_SUCCESS.
[[gnu::cold]] int code_in(int theirs);
[[gnu::cold]] int code_out(int ours);

template <class Domain>
typename Domain::Ours in(typename Domain::Theirs value) {
  if constexpr (std::is_same_v<Domain, domain::Code>) {
    return value == MPI_SUCCESS ? value : code_in(value);
  } else if constexpr (HasObjects<Domain>) {
    return adapter::cast<Handle>(number_of(value));
  } else {
    return adapter::cast<typename Domain::Ours>(Domain::in(adapter::cast<long>(value)));
  }
}

template <class Domain>
typename Domain::Theirs out(typename Domain::Ours value) {
  using Theirs = typename Domain::Theirs;
  const auto number = adapter::cast<long>(value);
  if constexpr (std::is_same_v<Domain, domain::Code>) {
    return value == MPI_SUCCESS ? value : code_out(value);
  } else if constexpr (HasObjects<Domain>) {
    char* object = Domain::object(number);
    return object != nullptr ? reinterpret_cast<Theirs>(object)
                             : adapter::cast<Theirs>(number | made_mark);
  } else {
    return adapter::cast<Theirs>(Domain::out(number));
  }
}

/// A handle as Fortran has it, and back.
template <class Domain>
int to_int(typename Domain::Theirs handle) {
  if constexpr (HasObjects<Domain>) {
    return static_cast<int>(Domain::out(number_of(handle)));
  } else {
    return adapter::cast<int>(handle);
  }
}

template <class Domain>
typename Domain::Theirs from_int(int number) {
  if constexpr (HasObjects<Domain>) {
    return out<Domain>(adapter::cast<Handle>(Domain::in(static_cast<unsigned>(number))));
  } else {
    return adapter::cast<typename Domain::Theirs>(number);
  }
}

template <class Pointer>
Pointer buffer_in(Pointer buffer) {
  if (adapter::cast<long>(buffer) >= 0) [[likely]] {
    return buffer;  // Where an ABI's special buffers differ from ours, they are negative.
  }
  return buffer == MPI_IN_PLACE           ? adapter::cast<Pointer>(1)
         : buffer == MPI_BUFFER_AUTOMATIC ? adapter::cast<Pointer>(2)
                                          : buffer;
}

template <class Pointer>
Pointer weights_in(Pointer weights) {
  return weights == MPI_UNWEIGHTED      ? adapter::cast<Pointer>(10)
         : weights == MPI_WEIGHTS_EMPTY ? adapter::cast<Pointer>(11)
                                        : weights;
}

template <class Domain>
class Out {
 public:
  using Ours = typename Domain::Ours;

  explicit Out(typename Domain::Theirs* result) : result_(result) {}
  Out(const Out&) = delete;
  ~Out() {
    if (value_ != adapter::cast<Ours>(untouched)) {
      *result_ = out<Domain>(value_);
    }
  }
  operator Ours*() { return result_ != nullptr ? &value_ : nullptr; }

 protected:
  typename Domain::Theirs* result_;
  Ours value_ = adapter::cast<Ours>(untouched);
};

template <class Domain>
struct Inout : Out<Domain> {
  explicit Inout(typename Domain::Theirs* given) : Out<Domain>(given) {
    if (given != nullptr) {
      this->value_ = in<Domain>(*given);
    }
  }
};

/// The other way round: a variable of ours, which a callback of the program's may change.
template <class Domain>
class Lent {
 public:
  using Theirs = typename Domain::Theirs;

  explicit Lent(typename Domain::Ours* ours) : ours_(ours), given_(out<Domain>(*ours)) {}
  Lent(const Lent&) = delete;
  ~Lent() {
    if (value_ != given_) {
      *ours_ = in<Domain>(value_);
    }
  }
  operator Theirs*() { return &value_; }

 private:
  typename Domain::Ours* ours_;
  Theirs given_;
  Theirs value_ = given_;
};

template <class Domain>
struct Elements {
  static auto in(typename Domain::Theirs given) { return abi::in<Domain>(given); }
  /// An element that the call did not change may hold anything.
  static void out(typename Domain::Ours value, typename Domain::Theirs& given) {
    if (value != in(given)) {
      given = abi::out<Domain>(value);
    }
  }
};

template <class Domain, class Given>
adapter::ConvertedArray<Elements<Domain>, Given> array(Given* given, std::int64_t length) {
  return {given, length};
}

/// A string of up to `longest` bytes, of which the program gets as much as it has room for.
template <std::size_t longest>
class ShortText {
 public:
  ShortText(char* given, std::size_t room, int* length)
      : given_(given), room_(room), length_(length) {
    text_.front() = unwritten;
  }
  ShortText(const ShortText&) = delete;
  ~ShortText() {
    if (text_.front() != unwritten) {
      const std::size_t length = std::string_view(text_.data()).copy(given_, room_ - 1);
      given_[length] = '\0';
      if (length_ != nullptr) {
        *length_ = static_cast<int>(length);
      }
    }
  }
  operator char*() { return given_ != nullptr ? text_.data() : nullptr; }

 private:
  /// No text in UTF-8 has this byte.
  static constexpr char unwritten = '\xff';

  char* given_;
  std::size_t room_;
  int* length_;
  std::array<char, longest + 1> text_;
};

}  // namespace weft::abi
