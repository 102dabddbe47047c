// Reads the tables of an ELF file, with every offset checked against the file's size.
#include "mca/components/elf_file.hpp"

#include <fcntl.h>
#include <link.h>
#include <sys/stat.h>

#include <cstring>
#include <weft/descriptor.hpp>

namespace weft {
namespace {

class ElfFile {
 public:
  explicit ElfFile(const std::string& path) {
    struct stat status {};
    if (stat(path.c_str(), &status) != 0) {
      fail(WEFT_ERR_OTHER, "{}", system_reason());
    }
    if (!S_ISREG(status.st_mode)) {
      fail(WEFT_ERR_OTHER, "it is not a regular file");
    }
    if (status.st_size == 0) {
      fail(WEFT_ERR_OTHER, "the file is empty (too short to be a shared library)");
    }
    size_ = status.st_size;
    file_ = Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC));
    if (!file_ && (errno == EMFILE || errno == ENFILE)) {
      throw Shortage(WEFT_ERR_OTHER, fmt::format("cannot load {}: {}", path, system_reason()));
    }
    if (!file_) {
      fail(WEFT_ERR_OTHER, "{}", system_reason());
    }
  }

  void require_bytes(std::uint64_t offset, std::uint64_t count) const {
    if (count > 0 && (offset > size_ || count > size_ - offset)) {
      fail(WEFT_ERR_OTHER, "the file is truncated; copy or build it again");
    }
  }

  template <class Item>
  std::vector<Item> read(std::uint64_t offset, std::uint64_t bytes) const {
    require_bytes(offset, bytes);
    std::vector<Item> items(bytes / sizeof(Item));
    if (pread(file_.get(), items.data(), items.size() * sizeof(Item), offset) < 0) {
      fail(WEFT_ERR_OTHER, "{}", system_reason());
    }
    return items;
  }

 private:
  Descriptor file_;
  std::uint64_t size_ = 0;
};

Names unversioned_imports(const ElfFile& file, const std::vector<ElfW(Shdr)>& sections) {
  std::vector<ElfW(Sym)> symbols;
  std::vector<ElfW(Versym)> versions;
  std::vector<char> names;
  for (const ElfW(Shdr) & section : sections) {
    if (section.sh_type == SHT_DYNSYM && section.sh_link < sections.size()) {
      symbols = file.read<ElfW(Sym)>(section.sh_offset, section.sh_size);
      names =
          file.read<char>(sections[section.sh_link].sh_offset, sections[section.sh_link].sh_size);
    } else if (section.sh_type == SHT_GNU_versym) {
      versions = file.read<ElfW(Versym)>(section.sh_offset, section.sh_size);
    }
  }
  names.push_back('\0');
  versions.resize(symbols.size(), VER_NDX_GLOBAL);
  Names imports;
  for (std::size_t index = 0; index < symbols.size(); ++index) {
    const ElfW(Sym)& symbol = symbols[index];
    if (symbol.st_shndx == SHN_UNDEF && ELF64_ST_BIND(symbol.st_info) == STB_GLOBAL &&
        versions[index] <= VER_NDX_GLOBAL && symbol.st_name < names.size()) {
      imports.emplace_back(&names[symbol.st_name]);
    }
  }
  return imports;
}

}  // namespace

Names inspect_library(const std::string& path) {
  const ElfFile file(path);
  // The dynamic loader has its own words for what is no library of this machine's kind.
  if (std::memcmp(file.read<char>(0, SELFMAG).data(), ELFMAG, SELFMAG) != 0) {
    return {};
  }
  const ElfW(Ehdr) header = file.read<ElfW(Ehdr)>(0, sizeof header).front();
  if (header.e_ehsize != sizeof header) {
    return {};
  }
  for (const ElfW(Phdr) & segment :
       file.read<ElfW(Phdr)>(header.e_phoff, header.e_phnum * sizeof(ElfW(Phdr)))) {
    file.require_bytes(segment.p_offset, segment.p_filesz);
  }
  return unversioned_imports(
      file, file.read<ElfW(Shdr)>(header.e_shoff, header.e_shnum * sizeof(ElfW(Shdr))));
}

}  // namespace weft
