// A btl loads its vendor's libraries to answer, and those may print, crash or hang. So each is
// asked in a child process, which sends back a line of JSON for each device, and one for an error.
#include "devices.hpp"

#include <sys/wait.h>

#include <csignal>
#include <cstring>
#include <weft/descriptor.hpp>
#include <weft/plugin.hpp>

#include "mca/components/selection.hpp"
#include "mca/components/stray_exception.hpp"
#include "mca/framework.hpp"
#include "mca/report_services.hpp"
#include "mca/settings.hpp"

namespace weft {
namespace {

constexpr unsigned seconds_to_answer = 60;

constexpr weft_report_services reports_without_job =
    report_services_with([](weft_status /*status*/, const char* reason) {
      warn(reason);
      _exit(1);
    });

constexpr weft_host host_without_job{
    .size = sizeof(weft_host), .report = &reports_without_job, .parameters = &parameter_services};

struct Answer : weft_device_list {
  int pipe;

  void send(const Json& line) const {
    dprintf(pipe, "%s\n", line.dump(-1, ' ', false, Json::error_handler_t::replace).c_str());
  }
};

Json describe_device(const weft_device* device) {
  const auto text = [](const char* given) { return given != nullptr ? given : "unknown"; };
  Json facts{{"name", text(device->name)},
             {"kind", text(device->kind)},
             {"state", text(device->state)},
             {"used", device->why_unused == nullptr}};
  if (device->why_unused != nullptr) {
    facts["reason"] = device->why_unused;
  }
  return facts;
}

void add_device(weft_device_list* list, const weft_device* device) {
  or_fatal([&] { static_cast<Answer*>(list)->send(describe_device(device)); });
}

[[noreturn]] void answer_in_child(const weft_btl& btl, int pipe) noexcept {
  dup2(STDERR_FILENO, STDOUT_FILENO);
  alarm(seconds_to_answer);
  host = &host_without_job;
  Answer answer{{add_device}, pipe};
  try {
    const weft_status status =
        naming_exceptions("list_devices", [&] { return btl.list_devices(host, &answer); });
    if (vetted<WEFT_DECLINED>(status, btl.list_devices) != WEFT_OK) {
      answer.send({{"error", last_reason()}});
    }
  } catch (const Error& error) {
    answer.send({{"error", error.what()}});
  }
  _exit(0);
}

std::string read_all(int pipe) {
  std::string text;
  std::array<char, 4096> piece{};
  for (ssize_t size = 0; (size = TEMP_FAILURE_RETRY(read(pipe, piece.data(), piece.size()))) > 0;) {
    text.append(piece.data(), size);
  }
  return text;
}

std::string describe_ending(int status) {
  if (!WIFSIGNALED(status)) {
    return fmt::format("it exited with status {}", WEXITSTATUS(status));
  }
  return WTERMSIG(status) == SIGALRM
             ? fmt::format("it did not answer within {} s", seconds_to_answer)
             : fmt::format("it crashed: {}", strsignal(WTERMSIG(status)));
}

void ask(const weft_btl& btl, Json& facts) {
  std::array<int, 2> ends{-1, -1};
  const pid_t child = pipe2(ends.data(), O_CLOEXEC) == 0 ? fork() : -1;
  if (child < 0) {
    fail(WEFT_ERR_OTHER, "cannot start a process to list devices: {}", system_reason());
  }
  if (child == 0) {
    answer_in_child(btl, ends[1]);
  }
  close(ends[1]);
  const std::string lines = read_all(Descriptor(ends[0]).get());
  for (const std::string& line : list_items(lines, '\n')) {
    const Json item = Json::parse(line, nullptr, false);
    if (item.contains("error")) {
      facts["error"] = item["error"];
    } else if (item.is_object()) {
      facts["devices"].push_back(item);
    }
  }
  int status = 0;
  if (TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child && status != 0) {
    facts["error"] = describe_ending(status);
  }
}

/// Empty unless the `btl` parameter leaves the component out.
std::string why_left_out(Registry& registry, const Component& component) {
  try {
    for (const Verdict& verdict : apply_component_list(registry, "btl")) {
      if (verdict.component == &component && verdict.standing == Verdict::Standing::refused) {
        return verdict.reason;
      }
    }
  } catch (const Error& error) {
    return error.what();
  }
  return {};
}

Json describe_devices(Registry& registry, Component& component) {
  Json facts{{"btl", component.name}, {"lists_devices", false}, {"devices", Json::array()}};
  if (!registry.load(component)) {
    facts["error"] = component.failure();
    return facts;
  }
  const auto btl = Candidate{.descriptor = &component.descriptor}.table<weft_btl>();
  if (btl.list_devices != nullptr) {
    facts["lists_devices"] = true;
    ask(btl, facts);
  }
  if (const std::string reason = why_left_out(registry, component); !reason.empty()) {
    for (Json& device : facts["devices"]) {
      device["used"] = false;
      device["reason"] = fmt::format("btl {} is out: {}", component.name, reason);
    }
  }
  return facts;
}

}  // namespace

Json device_facts(Registry& registry) {
  Json facts = Json::array();
  for (Component& component : registry.components()) {
    if (component.framework == "btl") {
      facts.push_back(describe_devices(registry, component));
    }
  }
  return facts;
}

}  // namespace weft
