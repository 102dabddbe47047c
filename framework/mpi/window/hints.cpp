// The table of window hints, with their defaults and the values that each takes.
#include "mpi/window/hints.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <string_view>

namespace weft {
namespace {

constexpr const char* alignment_key = "mpi_minimum_memory_alignment";
constexpr const char* granularity_key = "mpi_accumulate_granularity";
constexpr const char* noncontiguous_key = "alloc_shared_noncontig";

bool is_boolean(const Info& info, const char* key) {
  return info.boolean(key).has_value();
}

bool is_size(const Info& info, const char* key) {
  return info.integer(key).value_or(-1) >= 0;
}

bool is_alignment(const Info& info, const char* key) {
  return is_size(info, key) && std::has_single_bit(static_cast<std::uint64_t>(*info.integer(key)));
}

bool is_operation_set(const Info& info, const char* key) {
  return *info.find(key) == "same_op" || *info.find(key) == "same_op_no_op";
}

bool is_ordering(const Info& info, const char* key) {
  constexpr std::array<std::string_view, 4> orders{"rar", "raw", "war", "waw"};
  std::string_view list = *info.find(key);
  if (list == "none") {
    return true;
  }
  while (std::find(orders.begin(), orders.end(), list.substr(0, 3)) != orders.end()) {
    if (list.substr(3, 1) != ",") {
      return list.size() == 3;
    }
    list.remove_prefix(4);
  }
  return false;
}

struct Hint {
  const char* key;
  const char* default_value;  ///< Null if it is reported only when given.
  bool (*valid)(const Info& info, const char* key);
  bool changeable;
};

constexpr std::array known_hints{Hint{"no_locks", "false", is_boolean, true},
                                 Hint{"accumulate_ordering", "rar,raw,war,waw", is_ordering, true},
                                 Hint{"accumulate_ops", "same_op_no_op", is_operation_set, true},
                                 Hint{granularity_key, "0", is_size, false},
                                 Hint{"same_size", "false", is_boolean, false},
                                 Hint{"same_disp_unit", "false", is_boolean, false},
                                 Hint{noncontiguous_key, "false", is_boolean, false},
                                 Hint{alignment_key, nullptr, is_alignment, false}};

void take(const Hint& hint, const Info* given, Info& values) {
  if (given != nullptr && given->find(hint.key) != nullptr && hint.valid(*given, hint.key)) {
    values.set(hint.key, *given->find(hint.key));
  }
}

}  // namespace

WindowHints::WindowHints(const Info* given) {
  for (const Hint& hint : known_hints) {
    if (hint.default_value != nullptr) {
      values_->set(hint.key, hint.default_value);
    }
    take(hint, given, *values_);
  }
  values_->set("mpi_memory_alloc_kinds", "mpi,system");
}

void WindowHints::change(const Info* given) {
  for (const Hint& hint : known_hints) {
    if (hint.changeable) {
      take(hint, given, *values_);
    }
  }
}

void WindowHints::set_osc(const std::string& name) {
  values_->set("weft_osc", name);
}

std::size_t WindowHints::alignment() const {
  return values_->integer(alignment_key).value_or(1);
}

std::int64_t WindowHints::update_granularity() const {
  return values_->integer(granularity_key).value_or(0);
}

bool WindowHints::noncontiguous() const {
  return values_->boolean(noncontiguous_key).value_or(false);
}

}  // namespace weft
