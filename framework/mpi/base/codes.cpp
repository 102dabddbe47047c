// The reasons behind recent error codes, and the classes and codes that the program has added.
#include "mpi/base/codes.hpp"

#include <mpi-ext.h>
#include <weft/base.h>

#include <array>
#include <climits>
#include <cstring>
#include <map>
#include <weft/error.hpp>

#include "calls/error.hpp"
#include "mpi/base/classes.hpp"
#include "mpi/base/locks.hpp"
#include "mpi/base/text.hpp"
#include "runtime/launcher/job.hpp"
#include "support/immortal.hpp"

namespace weft {
namespace {

// A code with a reason is `class + class_span * slot`. The slots lie between the tool interface's
// classes and MPI_ERR_LASTCODE, and each class reuses its own, oldest first.
constexpr int class_span = 64;
constexpr int first_slot = 16;
constexpr int slot_count = MPI_ERR_LASTCODE / class_span + 1 - first_slot;

static_assert(MPIX_ERR_REVOKED == WEFT_ERR_REVOKED);

struct AddedCode {
  int error_class = 0;
  std::optional<std::string> text;
};

struct Codes {
  std::map<int, std::string> lines;
  std::array<int, class_span> next_slot{};
  /// An added class is a code whose class is itself. Numbers are never used twice.
  std::map<int, AddedCode> added;
  int last_added = MPI_ERR_LASTCODE;
  int last_class = MPI_ERR_LASTCODE;
};

/// Under the TablesLock.
Codes& codes() {
  static Immortal<Codes> state;
  return *state;
}

[[noreturn]] void fail_unknown_code(int code) {
  fail(MPI_ERR_ARG, "argument 'errorcode' is {}, which is no error code", code);
}

AddedCode& added_code(int code, const char* argument) {
  const auto found = codes().added.find(code);
  if (found == codes().added.end()) {
    fail(MPI_ERR_ARG, "argument '{}' is {}, which the program has not added, or has removed",
         argument, code);
  }
  return found->second;
}

int next_added_code() {
  if (codes().last_added == INT_MAX) {
    fail(MPI_ERR_OTHER, "every number for error classes and codes has been used");
  }
  return ++codes().last_added;
}

}  // namespace

std::optional<int> class_of(int code) {
  const TablesLock lock;
  if (standard_class(code) != nullptr) {
    return code;
  }
  if (codes().lines.contains(code)) {
    return code % class_span;
  }
  const auto found = codes().added.find(code);
  return found != codes().added.end() ? std::optional(found->second.error_class) : std::nullopt;
}

std::string failure_line(int code, const std::string& reason) {
  const int error_class = class_of(code).value_or(MPI_ERR_OTHER);
  const ErrorClass* standard = standard_class(error_class);
  const char* call = call_in_progress();
  return fmt::format(
      "{}{}{} ({})", call != nullptr ? call : "", call != nullptr ? ": " : "", reason,
      standard != nullptr ? standard->name : fmt::format("the program's class {}", error_class));
}

std::string error_text(int code) {
  const TablesLock lock;
  if (const ErrorClass* standard = standard_class(code)) {
    return fmt::format("{}: {}", standard->name, standard->meaning);
  }
  if (const auto found = codes().lines.find(code); found != codes().lines.end()) {
    return found->second;
  }
  const auto found = codes().added.find(code);
  if (found == codes().added.end()) {
    fail_unknown_code(code);
  }
  return found->second.text.value_or("");
}

int make_error_code(int error_class, const std::string& reason) {
  const TablesLock lock;
  if (!class_of(error_class)) {
    error_class = MPI_ERR_OTHER;
  }
  if (error_class == MPI_ERR_PROC_ABORTED && fault_tolerant()) {
    return MPIX_ERR_PROC_FAILED;
  }
  // Programs compare a result with these directly, as with the classes of mpi-ext.h. A whole code
  // came from a user's callback.
  if (error_class == MPI_SUCCESS || error_class == MPI_ERR_IN_STATUS ||
      error_class == MPI_ERR_PENDING || error_class >= class_span) {
    return error_class;
  }
  std::string line = failure_line(error_class, reason);
  for (const auto& [code, known] : codes().lines) {
    if (known == line) {
      return code;
    }
  }
  int& slot = codes().next_slot.at(error_class);
  const int code = error_class + class_span * (first_slot + slot);
  slot = (slot + 1) % slot_count;
  codes().lines[code] = std::move(line);
  return code;
}

const int& last_used_error_code() {
  return codes().last_class;
}

void calls::error_class(int errorcode, int& errorclass) {
  const std::optional<int> found = class_of(errorcode);
  if (!found) {
    fail_unknown_code(errorcode);
  }
  errorclass = *found;
}

void calls::error_string(int errorcode, char* string, int& resultlen) {
  std::string text = error_text(errorcode);
  if (text.size() >= MPI_MAX_ERROR_STRING) {
    // The middle goes, since the call comes first and the class last.
    constexpr std::size_t tail = 100;
    const std::string_view gap = "...";
    const std::size_t head = MPI_MAX_ERROR_STRING - 1 - gap.size() - tail;
    text.replace(head, text.size() - head - tail, gap);
  }
  resultlen = copy_text(text, string, MPI_MAX_ERROR_STRING);
}

void calls::add_error_class(int& errorclass) {
  const TablesLock lock;
  errorclass = next_added_code();
  codes().added[errorclass].error_class = errorclass;
  codes().last_class = errorclass;
}

void calls::add_error_code(int errorclass, int& errorcode) {
  const TablesLock lock;
  if (errorclass == MPI_SUCCESS || class_of(errorclass) != errorclass) {
    fail(MPI_ERR_ARG, "argument 'errorclass' is {}, which is no error class", errorclass);
  }
  errorcode = next_added_code();
  codes().added[errorcode].error_class = errorclass;
}

void calls::add_error_string(int errorcode, const char* string) {
  const TablesLock lock;
  AddedCode& code = added_code(errorcode, "errorcode");
  if (const std::size_t length = std::strlen(string); length > MPI_MAX_ERROR_STRING) {
    fail(MPI_ERR_ARG, "argument 'string' has {} characters, and the limit is {}", length,
         MPI_MAX_ERROR_STRING);
  }
  // The standard allows one more character here than MPI_Error_string can give back in C.
  code.text = std::string_view(string).substr(0, MPI_MAX_ERROR_STRING - 1);
}

void calls::remove_error_class(int errorclass) {
  const TablesLock lock;
  const AddedCode& removed = added_code(errorclass, "errorclass");
  if (removed.error_class != errorclass) {
    fail(MPI_ERR_ARG, "{} is a code and not a class; use MPI_Remove_error_code", errorclass);
  }
  if (removed.text) {
    fail(MPI_ERR_ARG, "class {} still has a string; call MPI_Remove_error_string first",
         errorclass);
  }
  int last_class = MPI_ERR_LASTCODE;
  for (const auto& [code, added] : codes().added) {
    if (code != errorclass && added.error_class == errorclass) {
      fail(MPI_ERR_ARG, "class {} still has the code {}; remove that first", errorclass, code);
    }
    if (code != errorclass && added.error_class == code) {
      last_class = code;
    }
  }
  codes().added.erase(errorclass);
  codes().last_class = last_class;
}

void calls::remove_error_code(int errorcode) {
  const TablesLock lock;
  const AddedCode& code = added_code(errorcode, "errorcode");
  if (code.error_class == errorcode) {
    fail(MPI_ERR_ARG, "{} is a class; use MPI_Remove_error_class", errorcode);
  }
  if (code.text) {
    fail(MPI_ERR_ARG, "code {} still has a string; call MPI_Remove_error_string first", errorcode);
  }
  codes().added.erase(errorcode);
}

void calls::remove_error_string(int errorcode) {
  const TablesLock lock;
  AddedCode& code = added_code(errorcode, "errorcode");
  if (!code.text) {
    fail(MPI_ERR_ARG, "code {} has no string", errorcode);
  }
  code.text.reset();
}

}  // namespace weft
