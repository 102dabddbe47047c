// Prints records in the form of Open MPI's `ompi_info --parsable`.
#include <fmt/core.h>

#include "formats.hpp"

namespace weft {
namespace {

void print_record(const std::string& key, const Json& value) {
  const std::string text = plain_text(value);
  // JSON's quoting also keeps a value with a quote or a line break on its one line.
  const bool bare = text.find_first_of(":\"\r\n") == std::string::npos;
  fmt::print("{}:{}\n", key,
             bare ? text : Json(text).dump(-1, ' ', false, Json::error_handler_t::replace));
}

void print_records(const std::string& key, const Json& values) {
  for (const Json& value : values) {
    print_record(key, value);
  }
}

void print_fields(const std::string& key, const Json& facts,
                  std::initializer_list<const char*> fields) {
  for (const char* field : fields) {
    if (facts.contains(field)) {
      print_record(key + field, facts[field]);
    }
  }
}

void print_component_records(const Json& facts) {
  const std::string key =
      fmt::format("mca:{}:{}:", plain_text(facts["framework"]), plain_text(facts["name"]));
  for (const auto& version : section(facts, "version").items()) {
    print_record(key + "version", version.key() + ':' + plain_text(version.value()));
  }
  print_fields(key, facts, {"file", "priority", "summary", "selection"});
  print_records(key + "alias", section(facts, "aliases"));
  print_records(key + "shadowed", facts["shadowed"]);
  for (const Json& failure : facts["failures"]) {
    print_record(key + "error", plain_text(failure["file"]) + ": " + plain_text(failure["reason"]));
  }
}

/// Devices go by number, since their names have colons.
void print_device_records(const Json& facts) {
  const std::string key = fmt::format("mca:btl:{}:", plain_text(facts["btl"]));
  print_fields(key, facts, {"lists_devices"});
  for (const auto& device : facts["devices"].items()) {
    print_fields(fmt::format("{}device:{}:", key, device.key()), device.value(),
                 {"name", "kind", "state", "used", "reason"});
  }
  print_fields(key + "devices:", facts, {"error"});
}

void print_parameter_records(const Json& facts) {
  const std::string key = fmt::format("mca:{}:{}:param:{}:", plain_text(facts["framework"]),
                                      plain_text(facts["component"]), plain_text(facts["name"]));
  print_fields(key, facts,
               {"value", "source", "status", "level", "help", "type", "default", "minimum",
                "maximum", "error"});
  print_records(key + "choice", section(facts, "choices"));
  print_records(key + "synonym", facts["synonyms"]);
}

}  // namespace

void print_parsable(const Json& document) {
  for (const auto& version : section(document, "version").items()) {
    print_record(version.key() + ":version:full", version.value());
  }
  for (const char* name : {"path", "config"}) {
    for (const auto& entry : section(document, name).items()) {
      print_record(fmt::format("{}:{}", name, entry.key()), entry.value());
    }
  }
  for (const Json& component : section(document, "components")) {
    print_component_records(component);
  }
  for (const Json& setting : section(document, "placement")) {
    print_fields(fmt::format("placement:{}:", plain_text(setting["name"])), setting,
                 {"value", "source", "options", "applied"});
  }
  for (const Json& btl : section(document, "devices")) {
    print_device_records(btl);
  }
  for (const Json& parameter : section(document, "parameters")) {
    print_parameter_records(parameter);
  }
  print_records("unsupported", section(document, "unsupported"));
}

}  // namespace weft
