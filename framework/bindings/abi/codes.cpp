// Error codes in another library's ABI.
#include "abi/special.hpp"

extern "C" [[gnu::visibility("default")]] void weft_MPI_refuse(const char* call, void* comm);

namespace weft::abi {
namespace {

constexpr int our_last_code = domain::Code::in(MPI_ERR_LASTCODE);

/// The codes that a program adds must follow both libraries' MPI_ERR_LASTCODE.
constexpr int shift_of_added_codes = std::max(MPI_ERR_LASTCODE - our_last_code, 0);

/// Our codes tell the reason too. An ABI that has no room for them below its MPI_ERR_LASTCODE gives
/// only classes, and its programs count on that.
constexpr bool codes_are_classes = MPI_ERR_LASTCODE < our_last_code;
/// How such a code is made: see mpi/base/codes.cpp.
constexpr int first_code_with_reason = 1024;
constexpr int class_span = 64;

thread_local int latest_code_with_reason = MPI_SUCCESS;
/// A number that the program has made up, which only looks like such a code.
thread_local int latest_code_of_program = MPI_SUCCESS;

}  // namespace

int code_in(int theirs) {
  if (codes_are_classes && theirs >= first_code_with_reason) {
    latest_code_of_program = theirs;
  }
  return theirs > MPI_ERR_LASTCODE ? theirs - shift_of_added_codes
                                   : static_cast<int>(domain::Code::in(theirs));
}

int code_out(int ours) {
  if (ours > our_last_code) {
    return static_cast<int>(long{ours} + shift_of_added_codes);
  }
  if (codes_are_classes && ours >= first_code_with_reason && ours < our_last_code &&
      ours != latest_code_of_program) {
    latest_code_with_reason = ours;
    ours %= class_span;
  }
  return static_cast<int>(domain::Code::out(ours));
}

int with_latest_reason(int code) {
  const int latest = latest_code_with_reason;
  return code == domain::Code::out(latest % class_span) ? latest : code_in(code);
}

int refuse(const char* call, MPI_Comm comm) {
  weft_MPI_refuse(call, in<domain::Comm>(comm));
  return MPI_ERR_UNSUPPORTED_OPERATION;
}

}  // namespace weft::abi
