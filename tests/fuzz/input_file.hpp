// A fuzzer's input as a file, for parsers that take a path.
#pragma once

#include <sys/mman.h>

#include <cstdint>
#include <cstdlib>
#include <string>
#include <weft/descriptor.hpp>

namespace weft::fuzz {

class InputFile {
 public:
  InputFile(const std::uint8_t* data, std::size_t size) : file_(memfd_create("input", 0)) {
    if (write(file_.get(), data, size) != static_cast<ssize_t>(size)) {
      std::abort();
    }
  }
  std::string path() const { return "/proc/self/fd/" + std::to_string(file_.get()); }

 private:
  Descriptor file_;
};

}  // namespace weft::fuzz
