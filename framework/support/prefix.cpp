// Finds the installation from the file that this code was loaded from.
#include "support/prefix.hpp"

#include <dlfcn.h>
#include <link.h>

#include <array>
#include <climits>
#include <cstdlib>
#include <weft/error.hpp>

namespace weft {
namespace {

std::string own_file() {
  Dl_info symbol;
  link_map* object = nullptr;
  dladdr1(reinterpret_cast<void*>(&installation_prefix), &symbol, reinterpret_cast<void**>(&object),
          RTLD_DL_LINKMAP);
  if (object == nullptr || object->l_name[0] == '\0') {
    return "/proc/self/exe";
  }
  // The library's name may be relative to a folder that the program has since left.
  std::array<char, PATH_MAX> folder{};
  dlinfo(object, RTLD_DI_ORIGIN, folder.data());
  const std::string_view name = object->l_name;
  return fmt::format("{}/{}", folder.data(), name.substr(name.rfind('/') + 1));
}

std::string find_prefix() {
  const std::string file = own_file();
  std::array<char, PATH_MAX> resolved{};
  if (realpath(file.c_str(), resolved.data()) == nullptr) {
    fail(WEFT_ERR_OTHER, "cannot find Weft's installation from {}: {}", file, system_reason());
  }
  const std::string path = resolved.data();
  return path.substr(0, path.rfind('/', path.rfind('/') - 1));
}

}  // namespace

const std::string& installation_prefix() {
  static const std::string* const prefix = new std::string(find_prefix());
  return *prefix;
}

}  // namespace weft
