// Keeping AddressSanitizer from misreading the thread-local storage of loaded libraries.
//
// Before gcc 14 it intercepts __tls_get_addr, and takes a block that lies 16 bytes into a page for
// one with a header of glibc 2.19's. Its leak check then crashes. A new thread's first block lies
// just there. The check finds the blocks without that interceptor, but only the user could turn it
// off, so libraries are bound to the loader's own function instead.
#pragma once

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <vector>

namespace weft {

class LoadedLibrary {
 public:
  explicit LoadedLibrary(const dl_phdr_info& object)
      : path_(object.dlpi_name),
        base_(object.dlpi_addr),
        segments_(object.dlpi_phdr, object.dlpi_phnum) {}

  /// Does nothing if the library has been unloaded meanwhile.
  void rebind(const char* function, void* address) const {
    // This also waits until another thread has finished loading it.
    void* const handle = path_.empty() ? nullptr : dlopen(path_.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    if (handle == nullptr) {
      return;
    }
    if (link_map* map = nullptr;
        dlinfo(handle, RTLD_DI_LINKMAP, &map) == 0 && map->l_addr == base_) {
      rebind_in(map->l_ld, DT_JMPREL, DT_PLTRELSZ, function, address);
      rebind_in(map->l_ld, DT_RELA, DT_RELASZ, function, address);
    }
    dlclose(handle);
  }

 private:
  static Elf64_Addr value(const Elf64_Dyn* entry, int tag) {
    while (entry->d_tag != tag && entry->d_tag != DT_NULL) {
      ++entry;
    }
    return entry->d_tag == tag ? entry->d_un.d_ptr : 0;
  }

  /// The loader has added the base already, unless the section is read-only.
  template <class T>
  const T* table(const Elf64_Dyn* entries, int tag) const {
    const Elf64_Addr address = value(entries, tag);
    return reinterpret_cast<const T*>(address < base_ ? base_ + address : address);
  }

  void rebind_in(const Elf64_Dyn* entries, int tag, int size_tag, const char* function,
                 void* address) const {
    const auto* symbols = table<Elf64_Sym>(entries, DT_SYMTAB);
    const char* names = table<char>(entries, DT_STRTAB);
    for (const Elf64_Rela& each : std::span(table<Elf64_Rela>(entries, tag),
                                            value(entries, size_tag) / sizeof(Elf64_Rela))) {
      const Elf64_Sym& symbol = symbols[ELF64_R_SYM(each.r_info)];
      if (symbol.st_shndx == SHN_UNDEF && std::strcmp(names + symbol.st_name, function) == 0) {
        store(base_ + each.r_offset, address);
      }
    }
  }

  void store(std::uintptr_t slot, void* address) const {
    const auto page_size = static_cast<std::uintptr_t>(getpagesize());
    bool read_only = false;
    for (const Elf64_Phdr& segment : segments_) {
      const std::uintptr_t begin = base_ + segment.p_vaddr;
      read_only |= segment.p_type == PT_GNU_RELRO && slot >= begin &&
                   slot < (begin + segment.p_memsz) / page_size * page_size;
    }
    auto* const page = reinterpret_cast<void*>(slot / page_size * page_size);
    if (mprotect(page, page_size, PROT_READ | PROT_WRITE) == 0) {
      *reinterpret_cast<void**>(slot) = address;
      mprotect(page, page_size, read_only ? PROT_READ : PROT_READ | PROT_WRITE);
    }
  }

  std::string path_;
  std::uintptr_t base_;
  std::span<const Elf64_Phdr> segments_;
};

/// For all libraries that are loaded by now. It belongs between loading one and starting it, and
/// does nothing in a program without AddressSanitizer.
inline void keep_sanitizer_from_thread_storage() {
  constexpr const char* function = "__tls_get_addr";
  // The core uses this one, so even a program with a static run-time library exports it.
  if (dlsym(RTLD_DEFAULT, "__asan_region_is_poisoned") == nullptr) {
    dlerror();
    return;
  }
  void* const loaders = dlsym(RTLD_NEXT, function);
  std::vector<LoadedLibrary> libraries;
  const auto add = [](dl_phdr_info* object, std::size_t /*size*/, void* list) {
    static_cast<std::vector<LoadedLibrary>*>(list)->emplace_back(*object);
    return 0;
  };
  if (loaders != nullptr) {
    dl_iterate_phdr(add, &libraries);
  }
  for (const LoadedLibrary& library : libraries) {
    library.rebind(function, loaders);
  }
}

}  // namespace weft
