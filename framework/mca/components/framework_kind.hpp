// The kinds of component that the core knows, and what it demands of their tables.
#pragma once

#include <weft/component.h>

#include <span>
#include <string_view>

namespace weft {

struct FrameworkKind {
  const char* name;
  const char* purpose;
  weft_version version;
  /// The bytes of the table that hold entries which every component must have.
  std::size_t required_begin = sizeof(std::size_t);
  std::size_t required_end = sizeof(std::size_t);
  /// A name that lists may hold although no component has it, because the core does that job.
  std::string_view built_in;
  const char* verbose_synonyms = nullptr;
};

std::span<const FrameworkKind> framework_kinds();

/// Null if there is no such framework.
const FrameworkKind* find_framework(std::string_view name);

}  // namespace weft
