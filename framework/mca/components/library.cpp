// Calls libltdl, and makes up for the two things that it lacks: true reasons, and binding at once.
#include "mca/components/library.hpp"

#include <ltdl.h>

#include "mca/components/elf_file.hpp"

namespace weft {
namespace {

class Ltdl {
 public:
  Ltdl() {
    if (lt_dlinit() != 0 || lt_dladvise_init(&advice_) != 0) {
      fail(WEFT_ERR_OTHER, "libltdl cannot start: {}", last_error());
    }
    lt_dladvise_local(&advice_);
    lt_dladvise_resident(&advice_);
    // libltdl asks each of its loaders in turn and keeps the last one's error, which is "file not
    // found" from the loader of preloaded modules. So the system's loader gets the last turn too.
    if (const lt_dlvtable* system = lt_dlloader_find("lt_dlopen")) {
      last_loader_ = *system;
      last_loader_.name = "weft_last";
      last_loader_.priority = LT_DLLOADER_APPEND;
      lt_dlloader_add(&last_loader_);
    }
    program_ = lt_dlopen(nullptr);
  }
  Ltdl(const Ltdl&) = delete;
  Ltdl& operator=(const Ltdl&) = delete;

  lt_dlhandle open(const std::string& path) const {
    lt_dlhandle library = lt_dlopenadvise(path.c_str(), advice_);
    if (library == nullptr) {
      const std::string_view reason = last_error();
      fail(WEFT_ERR_OTHER, "{}",
           reason.substr(reason.starts_with(path + ": ") ? path.size() + 2 : 0));
    }
    return library;
  }

  /// libltdl always binds lazily, so a missing function would end the job at its first call.
  void require(lt_dlhandle library, const std::string& symbol) const {
    if (lt_dlsym(library, symbol.c_str()) == nullptr &&
        lt_dlsym(program_, symbol.c_str()) == nullptr) {
      fail(WEFT_ERR_OTHER, "undefined symbol: {}", symbol);
    }
  }

 private:
  static const char* last_error() {
    const char* text = lt_dlerror();
    return text != nullptr ? text : "libltdl gave no reason";
  }

  lt_dladvise advice_ = nullptr;
  lt_dlvtable last_loader_{};
  lt_dlhandle program_ = nullptr;
};

}  // namespace

void* load_symbol(const std::string& path, const char* name) {
  static const Ltdl ltdl;
  const Names imports = inspect_library(path);
  lt_dlhandle library = ltdl.open(path);
  for (const std::string& symbol : imports) {
    ltdl.require(library, symbol);
  }
  return lt_dlsym(library, name);
}

}  // namespace weft
