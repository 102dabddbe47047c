// Loading UCX's libraries.
#include "library.hpp"

#include <dlfcn.h>

#include <cstdlib>
#include <memory>
#include <weft/error.hpp>

namespace weft::ucx {
namespace {

constexpr const char* top_library = "libucp.so.0";

void* open_libraries(const std::string& folder) {
  void* library = dlopen(top_library, RTLD_LAZY | RTLD_NOLOAD);
  if (library != nullptr) {
    return library;
  }
  // Each is named in full, lowest first. Otherwise LD_LIBRARY_PATH, which some launchers point at
  // their own UCX, could mix two versions.
  for (const char* name : {"libucm.so.0", "libucs.so.0", "libuct.so.0", top_library}) {
    const std::string path = folder.empty() ? name : folder + "/" + name;
    library = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
    if (library == nullptr) {
      fail(WEFT_ERR_OTHER, "cannot load UCX ({}); install it, or set btl_ucx_library_dir",
           dlerror());
    }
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

void load_library(const std::string& folder) {
  void* const library = open_libraries(folder);
#define WEFT_FIND(name) find_function(library, "ucp_" #name, ucp.name);
  WEFT_UCP_FUNCTIONS(WEFT_FIND)
#undef WEFT_FIND
  find_function(library, "ucs_status_string", ucp.status_string);
  find_function(library, "ucs_log_push_handler", ucp.log_push_handler);
  find_function(library, "ucs_log_pop_handler", ucp.log_pop_handler);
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
