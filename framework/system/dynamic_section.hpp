// The dynamic section of a loaded program or library. Unlike dlsym and dladdr, reading it waits for
// no other thread, and the redirect can do so before there is a C library.
#pragma once

#include <link.h>

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>

namespace weft {

class DynamicSection {
 public:
  using Entry = ElfW(Dyn);
  using Symbol = ElfW(Sym);

  explicit DynamicSection(const link_map& object) : base_(object.l_addr), first_(object.l_ld) {}
  explicit DynamicSection(const dl_phdr_info& object) : base_(object.dlpi_addr) {
    for (const ElfW(Phdr) & segment : std::span(object.dlpi_phdr, object.dlpi_phnum)) {
      if (segment.p_type == PT_DYNAMIC) {
        first_ = reinterpret_cast<const Entry*>(base_ + segment.p_vaddr);
      }
    }
  }

  std::span<const Entry> entries() const {
    std::size_t count = 0;
    while (first_ != nullptr && first_[count].d_tag != DT_NULL) {
      ++count;
    }
    return {first_, count};
  }

  /// Of the first entry with this tag, or 0.
  ElfW(Addr) value(int tag) const {
    for (const Entry& entry : entries()) {
      if (entry.d_tag == tag) {
        return entry.d_un.d_ptr;
      }
    }
    return 0;
  }

  std::string_view text_at(std::size_t offset) const { return table<char>(DT_STRTAB) + offset; }
  /// Empty if there is no such entry.
  std::string_view text(int tag) const { return value(tag) != 0 ? text_at(value(tag)) : ""; }

  bool defines(std::string_view name) const {
    return std::ranges::any_of(candidates(name), [&](const Symbol& symbol) {
      return symbol.st_shndx != SHN_UNDEF && name == text_at(symbol.st_name);
    });
  }

  /// Those that the hash table covers, which all the defined ones are among.
  std::span<const Symbol> symbols() const {
    if (const GnuHash* hash = gnu_hash()) {
      const std::uint32_t last_chain = std::ranges::max(hash->buckets());
      return last_chain != 0 ? between(hash->first_symbol, hash->end_of_chain(last_chain))
                             : std::span<const Symbol>();
    }
    const auto* older = table<Elf_Symndx>(DT_HASH);
    return between(0, older != nullptr ? static_cast<std::uint32_t>(older[1]) : 0);
  }

 private:
  /// The filter, the buckets and the chains follow it.
  struct GnuHash {
    std::uint32_t bucket_count;
    std::uint32_t first_symbol;
    std::uint32_t filter_words;
    std::uint32_t filter_shift;

    std::span<const std::uint32_t> buckets() const {
      const auto* filter = reinterpret_cast<const ElfW(Addr)*>(this + 1);
      return {reinterpret_cast<const std::uint32_t*>(filter + filter_words), bucket_count};
    }
    std::uint32_t end_of_chain(std::uint32_t symbol) const {
      const std::uint32_t* chains = buckets().data() + bucket_count;
      while ((chains[symbol - first_symbol] & 1) == 0) {
        ++symbol;
      }
      return symbol + 1;
    }
  };

  template <class T>
  const T* table(int tag) const {
    // The loader has added the base already, unless the section is read-only.
    const ElfW(Addr) address = value(tag);
    return reinterpret_cast<const T*>(address != 0 && address < base_ ? base_ + address : address);
  }

  const GnuHash* gnu_hash() const {
    const auto* hash = table<GnuHash>(DT_GNU_HASH);
    return hash != nullptr && hash->bucket_count != 0 ? hash : nullptr;
  }

  std::span<const Symbol> between(std::uint32_t first, std::uint32_t end) const {
    return {table<Symbol>(DT_SYMTAB) + first, end - first};
  }

  /// The symbols in the name's bucket of the GNU hash table; with the older table, all of them.
  std::span<const Symbol> candidates(std::string_view name) const {
    const GnuHash* hash = gnu_hash();
    if (hash == nullptr) {
      return symbols();
    }
    std::uint32_t number = 5381;
    for (const unsigned char letter : name) {
      number = number * 33 + letter;
    }
    const std::uint32_t first = hash->buckets()[number % hash->bucket_count];
    return first != 0 ? between(first, hash->end_of_chain(first)) : std::span<const Symbol>();
  }

  ElfW(Addr) base_;
  const Entry* first_ = nullptr;
};

}  // namespace weft
