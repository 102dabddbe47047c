// Giving hints, and reading those in use.
#pragma once

#include <array>
#include <map>
#include <string>

#include "support/world.hpp"

namespace weft::test {

using HintMap = std::map<std::string, std::string>;

class GivenHints {
 public:
  explicit GivenHints(const HintMap& hints) {
    OK(MPI_Info_create(&info_));
    for (const auto& [key, value] : hints) {
      OK(MPI_Info_set(info_, key.c_str(), value.c_str()));
    }
  }
  GivenHints(const GivenHints&) = delete;
  ~GivenHints() { OK(MPI_Info_free(&info_)); }

  operator MPI_Info() const { return info_; }

 private:
  MPI_Info info_ = MPI_INFO_NULL;
};

inline GivenHints given(const HintMap& hints) {
  return GivenHints(hints);
}

/// `get_info` is MPI_File_get_info or one of its kin.
template <class Handle>
HintMap hints_in_use(int (*get_info)(Handle, MPI_Info*), std::type_identity_t<Handle> handle) {
  MPI_Info info = MPI_INFO_NULL;
  int keys = 0;
  OK(get_info(handle, &info));
  OK(MPI_Info_get_nkeys(info, &keys));
  HintMap hints;
  for (int index = 0; index < keys; ++index) {
    std::array<char, MPI_MAX_INFO_KEY> key{};
    std::array<char, MPI_MAX_INFO_VAL> value{};
    int room = value.size();
    int found = 0;
    OK(MPI_Info_get_nthkey(info, index, key.data()));
    OK(MPI_Info_get_string(info, key.data(), &room, value.data(), &found));
    hints[key.data()] = value.data();
  }
  OK(MPI_Info_free(&info));
  return hints;
}

}  // namespace weft::test
