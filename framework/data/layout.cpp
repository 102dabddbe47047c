// Moving the bytes of a buffer: by memcpy if its type is dense, and otherwise by the dt component.
#include "data/layout.hpp"

#include <cstring>

#include "mca/answers.hpp"
#include "mca/framework.hpp"
#include "mca/report.hpp"
#include "runtime/peers/opening.hpp"

namespace weft {
namespace {

/// What precedes the plan in a type's description.
struct LayoutSummary {
  Count size;
  Count extent;
  Count true_lower_bound;
  Count true_extent;
  std::int32_t dense;
  std::int32_t element_id;
};
constexpr std::size_t summary_words = sizeof(LayoutSummary) / sizeof(std::int64_t);

/// The one dt component that serves this process.
struct DtChoice {
  weft_dt table{};  ///< Its size is 0 while no component is open.
  bool sought = false;
};
constinit DtChoice dt;

bool is_sound(const LayoutSummary& summary, const weft_datatype* element, std::size_t plan_size) {
  Count end = 0;
  if (summary.size < 0 || summary.true_extent < 0 ||
      __builtin_add_overflow(summary.true_lower_bound, summary.true_extent, &end)) {
    return false;
  }
  if (summary.element_id != 0 && (element == nullptr || summary.size % element->size != 0)) {
    return false;
  }
  if (summary.dense == 0) {
    return summary.size > 0;
  }
  return plan_size == 0 && summary.true_extent == summary.size &&
         (summary.size == 0 || summary.extent == summary.size);
}

}  // namespace

const weft_dt* find_dt_component() {
  if (!dt.sought) [[unlikely]] {
    for (Candidate& candidate : candidates("dt")) {
      if (open_component(candidate)) {
        dt.table = candidate.table<weft_dt>();
        if (explaining()) {
          explain(fmt::format("dt: using {} (priority {})", candidate.name, candidate.priority));
        }
        break;
      }
    }
    dt.sought = true;
  }
  return dt.table.size != 0 ? &dt.table : nullptr;
}

const weft_dt& dt_component() {
  if (find_dt_component() == nullptr) [[unlikely]] {
    fail(WEFT_ERR_UNSUPPORTED_OPERATION,
         "a datatype that is not one run of bytes needs a component of the dt framework: {}",
         refusals("dt"));
  }
  return dt.table;
}

void forget_dt_component() {
  dt = {};
}

void Layout::describe(weft_run plan_bytes) const {
  const LayoutSummary summary{size,        extent, true_lower_bound,
                              true_extent, dense,  element != nullptr ? element->id : 0};
  description_.resize(summary_words + plan_bytes.size / sizeof(std::int64_t));
  std::memcpy(description_.data(), &summary, sizeof summary);
  if (plan_bytes.size != 0) {
    std::memcpy(description_.data() + summary_words, plan_bytes.base, plan_bytes.size);
  }
}

void Layout::compile() {
  if (dense == 0) {
    weft_run made{};
    call_entry(dt_component().compile, this, &made);
    if (made.size % sizeof(std::int64_t) != 0 || (made.base == nullptr && made.size != 0)) {
      fail_result(address_of(dt_component().compile), "a plan that is no array of 8-byte words");
    }
    describe(made);
    plan = description_.data() + summary_words;
  }
}

std::span<const std::byte> Layout::exported() const {
  if (description_.empty()) {
    describe({});
  }
  return std::as_bytes(std::span(description_));
}

Ref<Layout> Layout::imported(std::span<const std::byte> bytes,
                             const weft_datatype* (*predefined)(int id)) {
  LayoutSummary summary{};
  if (bytes.size() < sizeof summary || bytes.size() % sizeof(std::int64_t) != 0) {
    fail(WEFT_ERR_TYPE, "a datatype from another process has the impossible length of {} bytes",
         bytes.size());
  }
  std::memcpy(&summary, bytes.data(), sizeof summary);
  const std::size_t plan_size = bytes.size() - sizeof summary;

  Ref<Layout> type = make_ref<Layout>();
  type->element = predefined(summary.element_id);
  if (!is_sound(summary, type->element, plan_size)) {
    fail(WEFT_ERR_TYPE, "a datatype from another process has a size and bounds that disagree");
  }
  type->size = summary.size;
  type->extent = summary.extent;
  type->true_lower_bound = summary.true_lower_bound;
  type->true_extent = summary.true_extent;
  type->dense = summary.dense;
  type->describe({const_cast<std::byte*>(bytes.data()) + sizeof summary, plan_size});
  if (type->dense == 0) {
    type->plan = type->description_.data() + summary_words;
    call_entry(dt_component().check, type.get(), plan_size);
  }
  return type;
}

// A type that is not dense has a plan, so below here the component is open.

void pack(const Buffer& from, Count offset, std::span<std::byte> packed) {
  if (packed.empty()) {
    return;
  }
  if (from.dense()) {
    std::memmove(packed.data(), from.start() + offset, packed.size());
  } else {
    const weft_buffer plain = from.plain();
    dt.table.pack(&plain, offset, {packed.data(), packed.size()});
  }
}

void unpack(const Buffer& to, Count offset, std::span<const std::byte> packed) {
  if (packed.empty()) {
    return;
  }
  if (to.dense()) {
    std::memmove(to.start() + offset, packed.data(), packed.size());
  } else {
    const weft_buffer plain = to.plain();
    dt.table.unpack(&plain, offset, {const_cast<std::byte*>(packed.data()), packed.size()});
  }
}

void copy(const Buffer& from, const Buffer& to) {
  const Count size = from.size();
  if (size > to.size()) [[unlikely]] {
    fail(WEFT_ERR_TRUNCATE, "{} bytes do not fit into a buffer of {} bytes", size, to.size());
  }
  if (from.dense()) {
    unpack(to, 0, {from.start(), static_cast<std::size_t>(size)});
  } else if (to.dense()) {
    pack(from, 0, {to.start(), static_cast<std::size_t>(size)});
  } else if (size != 0) {
    const weft_buffer plain_from = from.plain();
    const weft_buffer plain_to = to.plain();
    dt.table.copy(&plain_from, &plain_to);
  }
}

bool visit_runs(const Buffer& buffer, weft_run_visitor visit, void* context) {
  if (buffer.size() == 0) {
    return true;
  }
  if (buffer.dense()) {
    return visit(context, {buffer.start(), static_cast<std::size_t>(buffer.size())}) != 0;
  }
  const weft_buffer plain = buffer.plain();
  return dt.table.visit_runs(&plain, visit, context) != 0;
}

Count count_runs(const Buffer& buffer) {
  if (buffer.size() == 0) {
    return 0;
  }
  const weft_buffer plain = buffer.plain();
  return buffer.dense() ? 1 : dt.table.count_runs(&plain);
}

std::vector<weft_run> long_runs(const Buffer& buffer, Count shortest) {
  std::vector<weft_run> runs;
  const Count count = count_runs(buffer);
  if (count == 0 || buffer.size() / count < shortest) {
    return runs;
  }
  // With room for all, the visitor cannot throw across the boundary.
  runs.reserve(count);
  const auto append = [](void* context, weft_run run) {
    auto& list = *static_cast<std::vector<weft_run>*>(context);
    if (!list.empty() && static_cast<std::byte*>(list.back().base) + list.back().size == run.base) {
      list.back().size += run.size;
    } else {
      list.push_back(run);
    }
    return 1;
  };
  visit_runs(buffer, append, &runs);
  return runs;
}

}  // namespace weft
