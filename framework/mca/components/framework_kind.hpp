// The kinds of component that the core knows, and what it demands of their tables.
#pragma once

#include <weft/component.h>

#include <span>
#include <string_view>

namespace weft {

/// One function of a framework's table.
struct TableEntry {
  static constexpr int required = -1;
  static constexpr int alone = 0;

  const char* name;
  std::size_t offset;
  /// One of the constants, or the number of a set of which a table must have all or none.
  int set;

  /// Null if the table lacks it, or ends before it.
  const void* in(const void* table) const;
};

struct FrameworkKind {
  const char* name;
  const char* purpose;
  weft_version version;
  std::span<const TableEntry> entries;
  /// A name that lists may hold although no component has it, because the core does that job.
  std::string_view built_in;
};

std::span<const FrameworkKind> framework_kinds();

/// Null if there is no such framework.
const FrameworkKind* find_framework(std::string_view name);

}  // namespace weft
