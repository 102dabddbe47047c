// Asks ldd, since only the dynamic loader knows where it will look for libraries.
#include "second_mpi.hpp"

#include <array>
#include <cstdio>
#include <memory>

#include "shell.hpp"

namespace weft {

std::optional<std::string> second_mpi_of(const std::string& file) {
  const std::string command = "ldd -- " + shell_word(file) + " 2>/dev/null";
  const auto close = [](std::FILE* stream) { pclose(stream); };
  const std::unique_ptr<std::FILE, decltype(close)> listing(popen(command.c_str(), "r"), close);
  std::array<char, 8192> line{};
  while (listing != nullptr && std::fgets(line.data(), line.size(), listing.get()) != nullptr) {
    const std::string_view entry = trimmed(line.data());
    if (entry.starts_with("libmpi.so.") || entry.starts_with("libmpich.so.")) {
      return std::string(entry.substr(0, entry.find(' ')));
    }
  }
  return std::nullopt;
}

}  // namespace weft
