// Naming the addresses of a program or a library: function, file and line.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "symbols/call_site.hpp"

struct Dwfl;
struct Dwfl_Module;

namespace weft::mpirun {

/// "solver::step(int)" for a symbol of C++, and "solver::step" for one of a Fortran module.
std::string plain_name(const std::string& symbol);

class Symbols {
 public:
  /// Debugging information is read from the file, from beside it or from /usr/lib/debug. So that no
  /// server is asked for it, DEBUGINFOD_URLS is removed from this process's environment.
  explicit Symbols(const std::string& path);

  /// The function that holds an address of the file, and before it those that are inlined there,
  /// from the innermost. There is always one, though it may be empty. `module` is not filled in.
  /// For a call, pass an address inside its instruction: the return address less 1.
  std::vector<CallSite> at(std::uint64_t address) const;

  /// Its bytes; empty if the file has none.
  std::string_view build_id() const;

 private:
  std::unique_ptr<Dwfl, void (*)(Dwfl*)> session_;
  Dwfl_Module* module_ = nullptr;
};

}  // namespace weft::mpirun
