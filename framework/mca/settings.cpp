// This process's view of the parameters.
#include "mca/settings.hpp"

#include "mca/components/audit.hpp"
#include "mca/components/foreign_advice.hpp"
#include "mca/report.hpp"

namespace weft {
namespace {

void refuse_errors(const Findings& findings) {
  if (!findings.errors.empty()) {
    fail(WEFT_ERR_ARG, "{}", joined(findings.errors, "; and "));
  }
}

}  // namespace

std::int64_t integer_setting(std::string_view name) {
  return process_registry().at(name).value.number;
}

const std::string& text_setting(std::string_view name) {
  return process_registry().at(name).value.text;
}

void require_valid_settings() {
  refuse_errors(audit(process_registry()));
}

void audit_settings() {
  Registry& registry = process_registry();
  const Findings findings = audit(registry);
  if (speaks_for_job()) {
    for (const std::string& warning : findings.warnings) {
      warn(warning);
    }
    for (const std::string& warning : missed_by_mpirun(registry)) {
      warn(warning);
    }
  }
  refuse_errors(findings);
  if (speaks_for_job() && !registry.sources().from_mpirun && explaining()) {
    for (const std::string& line : explain_settings(registry)) {
      explain(line);
    }
  }
}

const weft_parameter_services parameter_services{
    .size = sizeof(weft_parameter_services),
    .integer = [](const char* name) { return or_fatal([&] { return integer_setting(name); }); },
    .text = [](const char* name) { return or_fatal([&] { return text_setting(name).c_str(); }); },
    .declared =
        [](const char* name) {
          return or_fatal([&] { return process_registry().declares(name) ? 1 : 0; });
        },
    .foreign_variable =
        [](const char* name) {
          return or_fatal([&] {
            const Assignment* winner = process_registry().at(name).winner();
            const bool foreign = winner != nullptr && winner->source == Source::foreign_variable;
            return foreign ? winner->name.c_str() : nullptr;
          });
        },
};

}  // namespace weft
