// What is left out of a stack: the C library's start of a thread, and the inside of MPI and Python.
#include "stacks/naming.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <set>

#include "support/text.hpp"
#include "system/abi_names.hpp"

namespace weft::ps {
namespace {

using mpirun::CallSite;

bool is_in(const Address& address, std::initializer_list<std::string_view> starts) {
  const std::string_view file = base_name(address.module);
  return std::ranges::any_of(starts, [&](std::string_view each) { return file.starts_with(each); });
}

bool is_in_runtime(const Address& address) {
  return is_in(address, {"libc.so", "ld-linux", "libstdc++.so", "libc++.so"});
}

bool is_in_python(const Address& address) {
  return is_in(address, {"python3", "libpython3"});
}

bool is_c_call(std::string_view name) {
  return name.starts_with("MPI_") || name.starts_with("MPIX_");
}

/// From the outermost. A process's first thread starts in the program's own `_start`.
std::vector<Address> without_start(const Unwound& unwound) {
  auto first = unwound.calls.rbegin();
  if (unwound.whole) {
    first = std::find_if_not(first + 1, unwound.calls.rend(), is_in_runtime);
  }
  return {first != unwound.calls.rend() ? first : unwound.calls.rbegin(), unwound.calls.rend()};
}

}  // namespace

std::vector<CallSite> FrameNamer::sites_at(const Address& address) {
  std::vector<CallSite> sites{{.offset = address.offset}};
  if (struct stat facts{}; stat(address.path.c_str(), &facts) == 0) {
    File& file = files_.try_emplace({facts.st_dev, facts.st_ino}, address.path).first->second;
    std::vector<CallSite>& known = file.known[address.offset];
    if (known.empty()) {
      known = file.symbols.at(address.offset);
    }
    sites = known;
  }
  for (CallSite& site : sites) {
    site.module = address.module;
  }
  return sites;
}

/// "MPI_Recv" or Fortran's "mpi_recv_", if the address is in that entry of Weft's. Otherwise empty.
std::string FrameNamer::mpi_call_at(const Address& address) {
  if (!is_in(address, {"libmpi"})) {
    return "";
  }
  const std::string name = sites_at(address).back().function;
  // An entry has several names, and the compiler may have split it, as into "NAME.cold".
  for (const std::string& prefix : Names{"", "p", "weft_"}) {
    if (const std::string lower = lower_case(name);
        lower.starts_with(prefix + "mpi_") || lower.starts_with(prefix + "mpix_")) {
      return name.substr(prefix.size(), name.find('.') - prefix.size());
    }
  }
  return "";
}

std::vector<CallSite> FrameNamer::frames_of(const Unwound& unwound) {
  const std::vector<Address> calls = without_start(unwound);
  std::vector<CallSite> frames;
  std::set<std::string> own_modules;
  bool inside_mpi = false;
  for (const Address& call : calls) {
    // MPI may call the program back, as for a reduction.
    inside_mpi = inside_mpi && !own_modules.contains(call.module);
    const std::string mpi_call = mpi_call_at(call);
    if (inside_mpi) {
      if (is_c_call(mpi_call) && !is_c_call(frames.back().function)) {
        frames.back().function = mpi_call;
      }
    } else if (!mpi_call.empty()) {
      inside_mpi = true;
      frames.push_back({.function = mpi_call});
    } else if (is_in_python(call)) {
      const CallSite interpreter{.function = "Python code", .module = call.module};
      if (frames.empty() || frames.back() != interpreter) {
        frames.push_back(interpreter);
      }
    } else {
      const std::vector<CallSite> sites = sites_at(call);
      frames.insert(frames.end(), sites.rbegin(), sites.rend());
    }
    if (!inside_mpi && !is_in_runtime(call) && !is_in(call, {"libmpi"})) {
      own_modules.insert(call.module);
    }
  }
  std::ranges::reverse(frames);
  return frames;
}

}  // namespace weft::ps
