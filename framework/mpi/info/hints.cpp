// The hint services.
#include "mpi/info/hints.hpp"

#include <weft/plugin.hpp>

namespace weft {
namespace {

const Info& given_in(const weft_hints* hints) {
  return *static_cast<const Hints*>(hints)->given;
}

template <class Found, class Value>
int store_if_found(const std::optional<Found>& found, Value* value) {
  if (found) {
    *value = static_cast<Value>(*found);
  }
  return found ? 1 : 0;
}

void take_hint(Hints& hints, std::string_view key, std::string_view value) {
  if (key.empty() || key.size() >= MPI_MAX_INFO_KEY || value.size() >= MPI_MAX_INFO_VAL) {
    fail(MPI_ERR_INFO_VALUE,
         "a component takes the hint '{:.40}', with a key of {} characters and a value of {}; a "
         "key has 1 to {}, and a value at most {}",
         key, key.size(), value.size(), MPI_MAX_INFO_KEY - 1, MPI_MAX_INFO_VAL - 1);
  }
  hints.taken->set(key, value);
}

}  // namespace

const weft_hint_services hint_services{
    .size = sizeof(weft_hint_services),
    .text =
        [](const weft_hints* hints, const char* key) {
          const std::string* value = given_in(hints).find(key);
          return value != nullptr ? value->c_str() : nullptr;
        },
    .integer =
        [](const weft_hints* hints, const char* key, std::int64_t* value) {
          return or_fatal([&] { return store_if_found(given_in(hints).integer(key), value); });
        },
    .boolean =
        [](const weft_hints* hints, const char* key, int* value) {
          return or_fatal([&] { return store_if_found(given_in(hints).boolean(key), value); });
        },
    .take =
        [](weft_hints* hints, const char* key, const char* value) {
          return guarded([&] { take_hint(*static_cast<Hints*>(hints), key, value); });
        },
};

}  // namespace weft
