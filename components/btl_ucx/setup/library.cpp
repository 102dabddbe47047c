// Loading UCX's libraries.
#include "library.hpp"

#include <dlfcn.h>
#include <link.h>

#include <cstdlib>
#include <filesystem>
#include <memory>
#include <weft/error.hpp>
#include <weft/thread_storage.hpp>

namespace weft::ucx {
namespace {

constexpr const char* top_library = "libucp.so.0";

std::filesystem::path folder_of(void* library) {
  link_map* map = nullptr;
  dlinfo(library, RTLD_DI_LINKMAP, &map);
  return std::filesystem::path(map->l_name).parent_path();
}

void* open_libraries(const std::filesystem::path& folder) {
  constexpr int mode = RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE;
  constexpr const char* bottom_library = "libucm.so.0";
  // Each is named in full, lowest first. Otherwise LD_LIBRARY_PATH, which some launchers point at
  // their own UCX, could mix two versions. The lowest calls into the next, so where it is linked
  // with `-z now` it cannot come first, and is left for the next to bring.
  dlopen((folder / bottom_library).c_str(), mode);
  void* library = nullptr;
  for (const char* name : {"libucs.so.0", "libuct.so.0", top_library}) {
    library = dlopen((folder / name).c_str(), mode);
    if (library == nullptr) {
      fail(WEFT_ERR_OTHER, "cannot load UCX ({}); install it, or set btl_ucx_library_dir",
           dlerror());
    }
  }
  std::error_code ignored;
  void* const bottom = dlopen(bottom_library, RTLD_LAZY | RTLD_NOLOAD);
  if (bottom != nullptr && !equivalent(folder_of(bottom), folder_of(library), ignored)) {
    fail(WEFT_ERR_OTHER,
         "the UCX in {0} has been given the {1} in {2}; put {0} first in LD_LIBRARY_PATH, or set "
         "btl_ucx_library_dir to {2}",
         folder_of(library).native(), bottom_library, folder_of(bottom).native());
  }
  return library;
}

template <class Function>
void find_function(void* library, const char* name, Function& function) {
  function = reinterpret_cast<Function>(dlsym(library, name));
  if (function == nullptr) {
    fail(WEFT_ERR_OTHER, "this UCX has no {}; version 1.13 or later is needed", name);
  }
}

}  // namespace

bool is_library_loaded() {
  return dlopen(top_library, RTLD_LAZY | RTLD_NOLOAD) != nullptr;
}

std::string load_library(const std::string& folder) {
  void* library = dlopen(top_library, RTLD_LAZY | RTLD_NOLOAD);
  if (library == nullptr) {
    library = open_libraries(folder);
    keep_sanitizer_from_thread_storage();
  }
#define WEFT_FIND(name) find_function(library, "ucp_" #name, ucp.name);
  WEFT_UCP_FUNCTIONS(WEFT_FIND)
#undef WEFT_FIND
  find_function(library, "ucs_status_string", ucp.status_string);
  find_function(library, "ucs_log_push_handler", ucp.log_push_handler);
  find_function(library, "ucs_log_pop_handler", ucp.log_pop_handler);
  if (library_minor_version() < 13) {
    fail(WEFT_ERR_OTHER, "the UCX in {} is {}; version 1.13 or later is needed",
         folder_of(library).native(), ucp.get_version_string());
  }
  return folder_of(library);
}

unsigned library_minor_version() {
  unsigned major = 0;
  unsigned minor = 0;
  unsigned release = 0;
  ucp.get_version(&major, &minor, &release);
  return minor;
}

void require(ucs_status_t status, const char* action) {
  if (status != UCS_OK) {
    fail(status == UCS_ERR_NO_MEMORY ? WEFT_ERR_NO_MEM : WEFT_ERR_OTHER, "UCX could not {}: {}",
         action, ucp.status_string(status));
  }
}

std::string printed(const std::function<void(FILE*)>& print) {
  char* text = nullptr;
  std::size_t size = 0;
  FILE* const stream = open_memstream(&text, &size);
  if (stream == nullptr) {
    throw std::bad_alloc();
  }
  print(stream);
  std::fclose(stream);
  const std::unique_ptr<char, decltype(&std::free)> owner(text, std::free);
  return text != nullptr ? text : "";
}

}  // namespace weft::ucx
