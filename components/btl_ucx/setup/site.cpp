// Where UCX looks for its files.
#include "site.hpp"

#include <unistd.h>

#include <cstdlib>
#include <fstream>

namespace weft::ucx {

Site::Site(const std::filesystem::path& library_folder) {
  const std::string& folder = library_folder.native();
  if (folder.empty() || folder.starts_with("/usr/lib") || folder.starts_with("/lib")) {
    read("/etc/ucx");
  }
  if (!folder.empty()) {
    read(library_folder / "../etc");
    read(library_folder / "../etc/ucx");
  }
  for (const char* variable : {"HOME", "UCX_CONFIG_DIR"}) {
    if (const char* const named = std::getenv(variable)) {
      read(named);
    }
  }
  read(".");
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    const std::string_view setting = *entry;
    // An empty list would leave UCX nothing.
    if (setting.starts_with("UCX_") && setting != "UCX_TLS=" && setting != "UCX_NET_DEVICES=") {
      names_.emplace(setting.substr(0, setting.find('=')));
    }
  }
}

void Site::read(const std::filesystem::path& folder) {
  constexpr const char* blanks_and_byte_order_mark = " \t\xEF\xBB\xBF";
  std::ifstream file(folder / "ucx.conf");
  for (std::string line; getline(file, line);) {
    line.erase(0, line.find_first_not_of(blanks_and_byte_order_mark));
    if (line.starts_with("UCX_")) {
      names_.insert(line.substr(0, line.find_first_of(" \t=:")));
    }
  }
}

}  // namespace weft::ucx
