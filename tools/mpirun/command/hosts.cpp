// Host lists and host files, in Open MPI's and MPICH's forms.
#include "command/hosts.hpp"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <sys/utsname.h>

#include <algorithm>
#include <climits>
#include <memory>

#include "command/policies.hpp"
#include "command/words.hpp"

namespace weft::mpirun {
namespace {

/// What a host file's lines have shown so far.
struct FileNotes {
  bool is_open_mpis = false;
  std::string ignored;  ///< The warning about the first choice of a network.

  void ignore(const std::string& word, const std::string& place, const char* form) {
    if (ignored.empty()) {
      ignored = fmt::format("ignoring {} ({}) and its like; Weft's form, for every host, is {}",
                            in_quotes(word), place, form);
    }
  }
};

bool is_ipv6_address(const std::string& word) {
  in6_addr address{};
  return inet_pton(AF_INET6, word.substr(0, word.find('%')).c_str(), &address) == 1;
}

/// "name", "name:slots", or "name:*" for as many as it has cores. An IPv6 address takes no count.
Host parse_host(const std::string& word, const std::string& place, std::optional<int> unstated) {
  // This machine needs no login.
  const std::string after_user = word.substr(word.find('@') + 1);
  const std::size_t name_end =
      is_ipv6_address(after_user) ? std::string::npos : after_user.find(':');
  const bool is_here = word != after_user && is_this_machine(after_user.substr(0, name_end));
  Host host{.name = is_here ? after_user : word, .slots = unstated};
  if (name_end != std::string::npos) {
    const std::size_t colon = host.name.find(':');
    const std::string count = host.name.substr(colon + 1);
    host.name.resize(colon);
    host.slots.reset();
    if (count != "*" && count != "auto") {
      host.slots = parse_number(count, fmt::format("{}: the slots of {}", place, host.name), 0);
    }
  }
  if (!relative_index(host.name)) {
    check_host_name(host.name, place);
  }
  return host;
}

/// MVAPICH's "name:slots:adapter" without the adapter.
std::string without_adapter(const WordLine& line, FileNotes& notes) {
  const std::string& word = line.words.front();
  if (std::ranges::count(word, ':') != 2 || is_ipv6_address(word.substr(word.find('@') + 1))) {
    return word;
  }
  const std::size_t colon = word.rfind(':');
  notes.ignore(word.substr(colon), line.place, "'MV2_IBA_HCA=ADAPTER'");
  return word.substr(0, colon);
}

/// The words after a host's name, joined up where "slots = 4" was written with spaces.
std::vector<std::string> host_attributes(const std::vector<std::string>& words) {
  std::vector<std::string> attributes;
  for (auto word = words.begin() + 1; word != words.end(); ++word) {
    if (!attributes.empty() && (attributes.back().ends_with('=') || word->starts_with('='))) {
      attributes.back() += *word;
    } else {
      attributes.push_back(*word);
    }
  }
  return attributes;
}

void check_binding(const std::string& policy, const std::string& place) {
  try {
    Command trial;
    apply_binding(trial, policy);
  } catch (const Failure& failure) {
    give_up(wrong_usage, "{}: binding={}: {}", place, policy, failure.what());
  }
}

Host parse_host_line(const WordLine& line, FileNotes& notes) {
  Host host = parse_host(without_adapter(line, notes), line.place, std::nullopt);
  for (const std::string& attribute : host_attributes(line.words)) {
    const std::size_t equals = attribute.find('=');
    const std::string key =
        equals == std::string::npos ? "" : lower_case(attribute.substr(0, equals));
    const std::string value = attribute.substr(equals + 1);
    const std::string what = fmt::format("{}: {}", line.place, key);
    if (key == "slots" || key == "cpu" || key == "count") {
      host.slots = parse_number(value, what, 0);
      notes.is_open_mpis = true;
    } else if (key == "max_slots" || key == "max-slots") {
      host.most_ranks = parse_number(value, what, 0);
    } else if (key == "binding") {
      check_binding(value, line.place);
      host.binding = value;
    } else if (key == "ifhn") {
      notes.ignore(attribute, line.place, "'-iface INTERFACE'");
    } else if (key == "user" || key == "username" || key == "port") {
      if (!is_this_machine(host.name)) {
        give_up(wrong_usage, "{}: cannot use '{}'; give {} its User and Port in ~/.ssh/config",
                line.place, attribute, host.name);
      }
    } else {
      give_up(wrong_usage, "{}: cannot use '{}'; a line reads 'HOST slots=N' or 'HOST:N'",
              line.place, attribute);
    }
  }
  if (!host.slots) {
    host.slots = host.most_ranks;
  } else if (host.most_ranks == 0) {
    // Beside a count of slots, Open MPI takes this for no limit.
    host.most_ranks.reset();
  } else if (host.most_ranks && host.most_ranks < host.slots) {
    give_up(wrong_usage, "{}: max_slots is less than slots", line.place);
  }
  return host;
}

void note_mentions(std::vector<Host>& hosts, std::size_t first) {
  for (std::size_t position = first; position < hosts.size(); ++position) {
    hosts[position].mentions = {{position, hosts[position].slots.value_or(1)}};
  }
}

int sum_of(int one, int other) {
  return static_cast<int>(std::min<long>(long{one} + other, INT_MAX));
}

bool is_own_address(const std::string& name) {
  in_addr four{};
  in6_addr six{};
  const bool is_four = inet_pton(AF_INET, name.c_str(), &four) == 1;
  if (!is_four && inet_pton(AF_INET6, name.c_str(), &six) != 1) {
    return false;
  }
  if (is_four ? ntohl(four.s_addr) >> 24 == IN_LOOPBACKNET : IN6_IS_ADDR_LOOPBACK(&six)) {
    return true;
  }
  ifaddrs* list = nullptr;
  if (getifaddrs(&list) != 0) {
    return false;
  }
  const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> owner(list, freeifaddrs);
  for (const ifaddrs* entry = list; entry != nullptr; entry = entry->ifa_next) {
    const sockaddr* address = entry->ifa_addr;
    if (address == nullptr || address->sa_family != (is_four ? AF_INET : AF_INET6)) {
      continue;
    }
    if (is_four ? reinterpret_cast<const sockaddr_in*>(address)->sin_addr.s_addr == four.s_addr
                : IN6_ARE_ADDR_EQUAL(&reinterpret_cast<const sockaddr_in6*>(address)->sin6_addr,
                                     &six)) {
      return true;
    }
  }
  return false;
}

}  // namespace

void check_host_name(const std::string& name, const std::string& place) {
  // A leading dash would be an option to ssh.
  const bool plain = std::all_of(name.begin(), name.end(), [](unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           std::string_view(".-_:@%").find(letter) != std::string::npos;
  });
  if (name.empty() || name.front() == '-' || !plain) {
    give_up(wrong_usage, "{}: '{}' is not a host name", place, name);
  }
}

void add_host(std::vector<Host>& hosts, Host host) {
  // From the end, since a scheduler repeats a name for each of its slots.
  const auto known = std::find_if(hosts.rbegin(), hosts.rend(),
                                  [&](const Host& other) { return other.name == host.name; });
  if (known == hosts.rend()) {
    hosts.push_back(std::move(host));
    return;
  }
  known->slots = sum_of(known->slots.value_or(1), host.slots.value_or(1));
  known->most_ranks = known->most_ranks && host.most_ranks
                          ? std::optional(sum_of(*known->most_ranks, *host.most_ranks))
                          : std::nullopt;
  known->mentions.insert(known->mentions.end(), host.mentions.begin(), host.mentions.end());
  if (known->binding.empty()) {
    known->binding = host.binding;
  } else if (!host.binding.empty() && host.binding != known->binding) {
    give_up(wrong_usage, "{} has two bindings, {} and {}; give it one line", host.name,
            known->binding, host.binding);
  }
}

std::optional<int> relative_index(const std::string& name) {
  if (!name.starts_with("+n") && !name.starts_with("+N")) {
    return std::nullopt;
  }
  return parse_number(name.substr(2), "the number after +n", 0);
}

void add_host_list(std::vector<Host>& hosts, const std::string& list, Filling order) {
  const std::vector<std::string> words = list_items(list);
  if (words.empty()) {
    give_up(wrong_usage, "the host list is empty");
  }
  for (const std::string& word : words) {
    hosts.push_back(parse_host(word, "the host list", 1));
  }
  if (order == Filling::as_written) {
    note_mentions(hosts, hosts.size() - words.size());
  }
}

void add_host_file(std::vector<Host>& hosts, const std::string& path, Filling order) {
  const std::vector<WordLine> lines = read_word_lines(path, Comments::anywhere);
  if (lines.empty()) {
    give_up(wrong_usage, "the host file {} names no hosts", path);
  }
  FileNotes notes;
  for (const WordLine& line : lines) {
    hosts.push_back(parse_host_line(line, notes));
  }
  if (order == Filling::as_written && !notes.is_open_mpis) {
    note_mentions(hosts, hosts.size() - lines.size());
  }
  if (!notes.ignored.empty()) {
    fmt::print(stderr, "weft: {}\n", notes.ignored);
  }
}

std::vector<Host> named_hosts(const Command& command) {
  std::vector<Host> all = command.hosts;
  for (const Program& program : command.programs) {
    all.insert(all.end(), program.hosts.begin(), program.hosts.end());
  }
  return all;
}

std::optional<long> known_slots(const std::vector<Host>& hosts) {
  long slots = 0;
  for (const Host& host : hosts) {
    if (!host.slots) {
      return std::nullopt;
    }
    slots += *host.slots;
  }
  return hosts.empty() ? std::nullopt : std::optional(slots);
}

std::string own_host_name() {
  utsname system{};
  uname(&system);
  return system.nodename;
}

bool is_same_host(const std::string& one, const std::string& other) {
  const std::string first = lower_case(one) + ".";
  const std::string second = lower_case(other) + ".";
  return first.starts_with(second) || second.starts_with(first);
}

bool is_this_machine(const std::string& name) {
  return is_same_host(name, "localhost.localdomain") || is_same_host(name, own_host_name()) ||
         is_own_address(name);
}

}  // namespace weft::mpirun
