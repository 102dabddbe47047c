// Turns the commands and hints of a spawn into programs for the launcher.
#include "spawn.hpp"

#include <array>
#include <climits>
#include <deque>
#include <sstream>
#include <weft/plugin.hpp>

#include "hints.hpp"
#include "port.hpp"

namespace weft::dpm {
namespace {

std::vector<std::string> pieces_of(const char* text, char separator) {
  std::vector<std::string> pieces;
  std::istringstream stream(text != nullptr ? text : "");
  for (std::string piece; std::getline(stream, piece, separator);) {
    if (!piece.empty()) {
      pieces.push_back(piece);
    }
  }
  return pieces;
}

std::string from_here(const std::string& path) {
  std::array<char, PATH_MAX> here{};
  if (path.starts_with('/')) {
    return path;
  }
  if (getcwd(here.data(), here.size()) == nullptr) {
    fail(WEFT_ERR_SPAWN, "cannot learn the working directory: {}", system_reason());
  }
  return path.empty() ? here.data() : fmt::format("{}/{}", here.data(), path);
}

/// A program that we can see from here, in the "path" hint or by a relative path, is given its full
/// name. Any other is left for the launcher to find.
std::string locate(const std::string& program, const weft_dpm_hint* hints,
                   const std::string& directory) {
  std::vector<std::string> folders = pieces_of(find_hint(hints, "path"), ':');
  if (program.find('/') != std::string::npos) {
    folders.insert(folders.end(), {directory, ""});
  }
  for (const std::string& folder : folders) {
    std::string path = fmt::format("{}/{}", from_here(folder), program);
    if (!program.starts_with('/') && access(path.c_str(), X_OK) == 0) {
      return path;
    }
  }
  return program;
}

std::vector<std::string> variables_for(const weft_dpm_hint* hints) {
  std::vector<std::string> variables = pieces_of(find_hint(hints, "env"), '\n');
  for (const std::string& variable : variables) {
    if (variable.find('=') == std::string::npos || variable.starts_with('=')) {
      fail(WEFT_ERR_INFO_VALUE, "the hint 'env' takes lines of NAME=VALUE, not '{}'", variable);
    }
  }
  if (const char* number = find_hint(hints, "appnum")) {
    if (*number == '\0' || number[std::strspn(number, "0123456789")] != '\0') {
      fail(WEFT_ERR_INFO_VALUE, "the hint 'appnum' takes a number from 0 up, not '{}'", number);
    }
    variables.push_back(fmt::format("{}={}", WEFT_APPNUM_VARIABLE, number));
  }
  if (const char* handler = find_hint(hints, "mpi_initial_errhandler")) {
    variables.push_back(fmt::format("WEFT_MCA_mpi_initial_errhandler={}", handler));
  }
  return variables;
}

/// What a weft_program points to.
class Plan {
 public:
  explicit Plan(const weft_dpm_command& command)
      : command_(command), variables_(variables_for(command.hints)) {
    const char* directory = find_hint(command.hints, "wdir");
    directory_ = from_here(directory != nullptr ? directory : "");
    path_ = locate(command.arguments[0], command.hints, directory_);
    arguments_.push_back(path_.c_str());
    do {
      arguments_.push_back(command.arguments[arguments_.size()]);
    } while (arguments_.back() != nullptr);
    for (const std::string& variable : variables_) {
      environment_.push_back(variable.c_str());
    }
    environment_.push_back(nullptr);
  }

  weft_program program() const {
    return {.arguments = arguments_.data(),
            .ranks = command_.ranks,
            .directory = directory_.c_str(),
            .host = find_hint(command_.hints, "host"),
            .environment = environment_.data()};
  }

 private:
  const weft_dpm_command& command_;
  std::vector<std::string> variables_;
  std::string directory_;
  std::string path_;
  std::vector<const char*> arguments_;
  std::vector<const char*> environment_;
};

}  // namespace

Descriptor start_children(std::span<const weft_dpm_command> commands,
                          const std::vector<Address>& addresses, std::chrono::seconds patience) {
  std::deque<Plan> plans;
  std::vector<weft_program> programs;
  for (const weft_dpm_command& command : commands) {
    programs.push_back(plans.emplace_back(command).program());
  }
  Port port(addresses);
  check(host->dynamic->spawn(programs.data(), programs.size(), port.name().c_str()));
  Descriptor children = port.accept(Clock::now() + patience);
  if (!children) {
    fail(WEFT_ERR_SPAWN,
         "'{}' was started, but did not connect within {} s (dpm_socket_spawn_timeout); it may "
         "have ended before MPI_Init, or use another MPI library",
         commands.front().arguments[0], patience.count());
  }
  return children;
}

}  // namespace weft::dpm
