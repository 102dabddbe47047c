// Prints weft_info's report for people.
#include <fmt/core.h>

#include "formats.hpp"

namespace weft {
namespace {

void print_row(std::string_view label, std::string_view text) {
  fmt::print("{:>20}: {}\n", label, text);
}

void print_detail(std::string_view label, const Json& value) {
  if (!value.empty()) {
    fmt::print("{:22}{}: {}\n", "", label, plain_text(value));
  }
}

void print_paragraph(const std::string& text) {
  constexpr std::size_t width = 80;
  std::string line = "   ";
  for (const std::string& word : list_items(text, ' ')) {
    if (line.size() + word.size() >= width) {
      fmt::print("{}\n", std::exchange(line, "   "));
    }
    line += ' ' + word;
  }
  fmt::print("{}\n", line);
}

void print_component(const Json& facts, bool detailed) {
  const std::string label = "MCA " + plain_text(facts["framework"]);
  const std::string name = plain_text(facts["name"]);
  for (const Json& failure : facts["failures"]) {
    print_row(label, fmt::format("{} skipped: {}: {}", name, plain_text(failure["file"]),
                                 plain_text(failure["reason"])));
  }
  if (!facts["loaded"].get<bool>()) {
    return;
  }
  const Json& version = facts["version"];
  print_row(label,
            fmt::format("{} (version {}, priority {}) {}", name, plain_text(version["component"]),
                        plain_text(facts["priority"]), plain_text(facts["summary"])));
  print_detail("selection", section(facts, "selection"));
  if (detailed || !facts["shadowed"].empty()) {
    print_detail("file", facts["file"]);
    print_detail("shadows", facts["shadowed"]);
  }
  if (detailed) {
    print_detail("interface",
                 fmt::format("base {}, {} {}", plain_text(version["mca"]),
                             plain_text(facts["framework"]), plain_text(version["api"])));
    print_detail("aliases", facts["aliases"]);
  }
}

void print_devices(const Json& facts) {
  const std::string label = "btl " + plain_text(facts["btl"]);
  for (const Json& device : facts["devices"]) {
    print_row(label, fmt::format("{} ({}, {}) is {}", plain_text(device["name"]),
                                 plain_text(device["kind"]), plain_text(device["state"]),
                                 device["used"].get<bool>()
                                     ? "used"
                                     : "not used: " + plain_text(device["reason"])));
  }
  if (facts.contains("error")) {
    print_row(label, "cannot list its devices: " + plain_text(facts["error"]));
  } else if (facts["devices"].empty()) {
    print_row(label,
              facts["lists_devices"].get<bool>() ? "finds no device" : "does not list its devices");
  }
}

void print_placement(const Json& facts) {
  const std::string options = plain_text(facts["options"]);
  print_row("placement",
            fmt::format("{} = '{}' ({}) {} {}", plain_text(facts["name"]),
                        plain_text(facts["value"]), plain_text(facts["source"]),
                        facts["applied"].get<bool>() ? "stands for" : "is ignored; see",
                        options.empty() ? "the default" : "mpirun " + options));
}

std::string shown_value(const Json& value) {
  return value.is_string() ? '"' + plain_text(value) + '"' : plain_text(value);
}

std::string accepted_values(const Json& facts) {
  if (facts.contains("choices")) {
    return "one of " + plain_text(facts["choices"]);
  }
  if (facts.contains("maximum")) {
    const bool unbounded = facts["maximum"] == std::numeric_limits<std::int64_t>::max();
    return fmt::format("int from {}{}", plain_text(facts["minimum"]),
                       unbounded ? "" : " to " + plain_text(facts["maximum"]));
  }
  return plain_text(facts["type"]);
}

void print_parameter(const Json& facts) {
  fmt::print("\n{} = {} ({})\n", plain_text(facts["name"]), shown_value(facts["value"]),
             plain_text(facts["source"]));
  print_paragraph(plain_text(facts["help"]));
  Names notes{accepted_values(facts), "default " + shown_value(facts["default"]),
              "level " + plain_text(facts["level"])};
  if (!facts["synonyms"].empty()) {
    notes.push_back("also " + plain_text(facts["synonyms"]));
  }
  print_paragraph('[' + joined(notes, "; ") + ']');
}

}  // namespace

void print_text(const Json& document, bool detailed) {
  const Json labels{{"weft", "Weft"},
                    {"mpi-api", "MPI standard"},
                    {"mpi-abi", "MPI ABI"},
                    {"mca-base", "Component interface"}};
  for (const char* name : {"version", "path", "config"}) {
    for (const auto& entry : section(document, name).items()) {
      print_row(labels.value(entry.key(), entry.key()), plain_text(entry.value()));
    }
  }
  for (const Json& component : section(document, "components")) {
    print_component(component, detailed);
  }
  for (const Json& setting : section(document, "placement")) {
    print_placement(setting);
  }
  for (const Json& btl : section(document, "devices")) {
    print_devices(btl);
  }
  for (const Json& parameter : section(document, "parameters")) {
    print_parameter(parameter);
  }
  for (const Json& function : section(document, "unsupported")) {
    fmt::print("{}\n", plain_text(function));
  }
}

}  // namespace weft
