// Looks into a shared library's file for the faults that the dynamic loader would not report.
#pragma once

#include <weft/error.hpp>

#include "support/text.hpp"

namespace weft {

/// A file could not be loaded for want of a descriptor. That is not held against the component.
class Shortage : public Error {
 public:
  using Error::Error;
};

/// Throws for what would hang or crash the dynamic loader, or what it would misreport: a pipe, a
/// file that was cut short, or one for another CPU.
/// Returns the symbols that the file needs and that the linker tied to no library's version.
Names inspect_library(const std::string& path);

}  // namespace weft
