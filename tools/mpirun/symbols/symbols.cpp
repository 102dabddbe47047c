// Reading symbol tables and DWARF with libdw.
#include "symbols/symbols.hpp"

#include <cxxabi.h>
#include <dwarf.h>
#include <elfutils/libdwfl.h>

#include <algorithm>
#include <cstdlib>
#include <optional>

namespace weft::mpirun {
namespace {

constexpr std::string_view fortran_module_mark = "_MOD_";

constexpr Dwfl_Callbacks file_callbacks{.find_debuginfo = dwfl_standard_find_debuginfo,
                                        .section_address = dwfl_offline_section_address};

std::string text_or_empty(const char* text) {
  return text != nullptr ? text : "";
}

std::string text_of(Dwarf_Die& entry, unsigned attribute) {
  Dwarf_Attribute found;
  return text_or_empty(dwarf_formstring(dwarf_attr_integrate(&entry, attribute, &found)));
}

std::optional<Dwarf_Word> number_of(Dwarf_Die& entry, unsigned attribute) {
  Dwarf_Attribute found;
  Dwarf_Word number = 0;
  return dwarf_formudata(dwarf_attr(&entry, attribute, &found), &number) == 0
             ? std::optional(number)
             : std::nullopt;
}

/// Clang leaves out the index by which libdw would find it.
std::optional<Dwarf_Die> unit_at(Dwarf* dwarf, Dwarf_Addr address) {
  Dwarf_Die unit;
  if (dwarf_addrdie(dwarf, address, &unit) != nullptr) {
    return unit;
  }
  for (Dwarf_CU* each = nullptr;
       dwarf_get_units(dwarf, each, &each, nullptr, nullptr, &unit, nullptr) == 0;) {
    if (dwarf_haspc(&unit, address) == 1) {
      return unit;
    }
  }
  return std::nullopt;
}

/// Adds the functions below `parent` that hold the address, from the innermost. dwarf_getscopes
/// misses those that are declared in another function: lambdas, and Fortran's internal procedures.
bool find_functions(Dwarf_Die& parent, Dwarf_Addr address, std::vector<Dwarf_Die>& functions) {
  Dwarf_Die entry;
  for (int end = dwarf_child(&parent, &entry); end == 0; end = dwarf_siblingof(&entry, &entry)) {
    const int tag = dwarf_tag(&entry);
    const bool found_inside = find_functions(entry, address, functions);
    if ((tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine) &&
        dwarf_haspc(&entry, address) == 1) {
      functions.push_back(entry);
      return true;
    }
    if (found_inside) {
      return true;
    }
  }
  return false;
}

/// A mangled name has the scope, which the declared one lacks.
std::string name_of(Dwarf_Die& function, const std::string& symbol) {
  const std::string linked = text_of(function, DW_AT_linkage_name);
  const std::string& mangled =
      linked.empty() && dwarf_tag(&function) == DW_TAG_subprogram ? symbol : linked;
  const std::string plain = plain_name(mangled);
  const std::string declared = text_of(function, DW_AT_name);
  return plain != mangled || declared.empty() ? plain : declared;
}

/// The place from which an inlined function was called.
void move_to_caller(CallSite& site, Dwarf_Die& unit, Dwarf_Die& inlined) {
  Dwarf_Files* files = nullptr;
  const std::optional<Dwarf_Word> file = number_of(inlined, DW_AT_call_file);
  site.line = static_cast<int>(number_of(inlined, DW_AT_call_line).value_or(0));
  site.file = file && site.line > 0 && dwarf_getsrcfiles(&unit, &files, nullptr) == 0
                  ? text_or_empty(dwarf_filesrc(files, *file, nullptr, nullptr))
                  : "";
}

}  // namespace

std::string plain_name(const std::string& symbol) {
  if (symbol.starts_with("_Z")) {
    const std::unique_ptr<char, decltype(&std::free)> name(
        abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), std::free);
    return name ? name.get() : symbol;
  }
  const std::size_t mark = symbol.find(fortran_module_mark, 2);
  return symbol.starts_with("__") && mark != std::string::npos
             ? symbol.substr(2, mark - 2) + "::" + symbol.substr(mark + fortran_module_mark.size())
             : symbol;
}

Symbols::Symbols(const std::string& path) : session_(dwfl_begin(&file_callbacks), dwfl_end) {
  unsetenv("DEBUGINFOD_URLS");
  if (session_) {
    module_ = dwfl_report_elf(session_.get(), path.c_str(), path.c_str(), -1, 0, true);
    dwfl_report_end(session_.get(), nullptr, nullptr);
  }
}

std::string_view Symbols::build_id() const {
  const unsigned char* bytes = nullptr;
  GElf_Addr address = 0;
  const int size = dwfl_module_build_id(module_, &bytes, &address);
  return size > 0 ? std::string_view(reinterpret_cast<const char*>(bytes), size) : "";
}

std::vector<CallSite> Symbols::at(std::uint64_t address) const {
  CallSite site;
  site.offset = address;
  if (module_ == nullptr) {
    return {site};
  }
  std::string symbol = text_or_empty(dwfl_module_addrname(module_, address));
  symbol.resize(std::min(symbol.size(), symbol.find('@')));
  site.function = plain_name(symbol);

  Dwarf_Addr bias = 0;
  Dwarf* dwarf = dwfl_module_getdwarf(module_, &bias);
  std::optional<Dwarf_Die> unit = dwarf != nullptr ? unit_at(dwarf, address - bias) : std::nullopt;
  if (!unit) {
    return {site};
  }
  if (Dwarf_Line* line = dwarf_getsrc_die(&*unit, address - bias);
      dwarf_lineno(line, &site.line) == 0 && site.line > 0) {
    site.file = text_or_empty(dwarf_linesrc(line, nullptr, nullptr));
  }
  std::vector<Dwarf_Die> functions;
  if (!find_functions(*unit, address - bias, functions)) {
    return {site};
  }
  std::vector<CallSite> sites;
  for (Dwarf_Die& function : functions) {
    site.function = name_of(function, symbol);
    sites.push_back(site);
    move_to_caller(site, *unit, function);
  }
  return sites;
}

}  // namespace weft::mpirun
