// Reads the tables of an ELF file, with every offset checked against the file's size.
#include "mca/components/elf_file.hpp"

#include <fcntl.h>
#include <link.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <weft/descriptor.hpp>

/// The linker's name for the header of the file that holds this code.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" [[gnu::visibility("hidden")]] const ElfW(Ehdr) __ehdr_start;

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

/// What a file's code runs on. It lies at the same place in the headers of both classes.
struct Architecture {
  static constexpr std::size_t header_bytes = offsetof(ElfW(Ehdr), e_version);

  explicit Architecture(const unsigned char* header)
      : wide(header[EI_CLASS] == ELFCLASS64), big_endian(header[EI_DATA] == ELFDATA2MSB) {
    const unsigned char* number = header + offsetof(ElfW(Ehdr), e_machine);
    machine = big_endian ? number[0] * 256 + number[1] : number[1] * 256 + number[0];
  }
  bool operator==(const Architecture&) const = default;

  std::string in_words() const {
    static constexpr auto names =
        std::to_array<std::pair<int, const char*>>({{EM_X86_64, "x86-64"},
                                                    {EM_386, "i386"},
                                                    {EM_AARCH64, "AArch64"},
                                                    {EM_ARM, "ARM"},
                                                    {EM_PPC64, "PowerPC64"},
                                                    {EM_PPC, "PowerPC"},
                                                    {EM_RISCV, "RISC-V"},
                                                    {EM_S390, "s390"},
                                                    {EM_MIPS, "MIPS"},
                                                    {EM_SPARCV9, "SPARC V9"},
                                                    {EM_LOONGARCH, "LoongArch"}});
    const auto* known = std::ranges::find(names, machine, &std::pair<int, const char*>::first);
    return fmt::format(
        "{}-bit {}{}", wide ? 64 : 32, big_endian ? "big-endian " : "",
        known != names.end() ? known->second : fmt::format("ELF machine {}", machine));
  }

  bool wide;
  bool big_endian;
  int machine;
};

/// The dynamic loader passes over a file for another CPU, and then says that there is none.
void require_own_architecture(const ElfFile& file) {
  const Architecture theirs(file.read<unsigned char>(0, Architecture::header_bytes).data());
  const Architecture ours(reinterpret_cast<const unsigned char*>(&__ehdr_start));
  if (theirs != ours) {
    fail(WEFT_ERR_OTHER, "it was built for {}, and this Weft for {}; rebuild it", theirs.in_words(),
         ours.in_words());
  }
}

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
  // The dynamic loader has its own words for what is no ELF file.
  if (std::memcmp(file.read<char>(0, SELFMAG).data(), ELFMAG, SELFMAG) != 0) {
    return {};
  }
  require_own_architecture(file);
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
