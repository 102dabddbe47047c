// Turning the relays' frames back into each rank's streams.
#include <algorithm>
#include <charconv>
#include <csignal>

#include "cluster/launchers.hpp"
#include "cluster/relay.hpp"
#include "command/hosts.hpp"

namespace weft::mpirun {
namespace {

/// Beyond this, a line's end is not waited for.
constexpr std::size_t longest_line = 1 << 20;

/// Takes a number, and the blank after it if there is one, off the start of `text`.
bool take_number(std::string_view& text, auto& number) {
  const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), number);
  text.remove_prefix(std::min<std::size_t>(end - text.data() + 1, text.size()));
  return problem == std::errc();
}

std::string unescaped(std::string_view text) {
  std::string bytes;
  for (std::size_t at = 0; (at = text.find('\\')) != std::string::npos && at + 1 < text.size();
       text.remove_prefix(at + 2)) {
    const std::size_t twin = escape_letters.find(text[at + 1]);
    bytes += text.substr(0, at);
    bytes += twin == std::string::npos ? text[at + 1] : escaped_bytes[twin];
  }
  return bytes += text;
}

}  // namespace

void Unframer::RankStream::take(const std::string& bytes) {
  held += bytes;
  if (bytes.empty() || held.size() > longest_line) {
    release();
  } else if (bytes.find('\n') != std::string::npos) {
    release(held.rfind('\n') + 1);
  }
  if (bytes.empty()) {
    Output::feed(*std::exchange(stream, nullptr), {});
  }
}

void Unframer::RankStream::release(std::size_t size) {
  if (!held.empty()) {
    Output::feed(*stream, std::string_view(held).substr(0, size));
    held.erase(0, size);
  }
}

Unframer::Unframer(const Command& command, Output& output, Output::Reader reader,
                   ExitReader on_exit)
    : output_(output),
      reader_(std::move(reader)),
      on_exit_(std::move(on_exit)),
      routing_(command.output) {
  for (const Program& program : command.programs) {
    for (const Host& host : hosts_of(program, command)) {
      if (!has_name(hosts_, host.name)) {
        hosts_.push_back(host.name);
      }
    }
  }
}

void Unframer::take(std::string_view bytes) {
  unfinished_line_ += bytes;
  std::string_view rest = unfinished_line_;
  for (std::size_t end = 0; (end = rest.find('\n')) != std::string::npos;
       rest.remove_prefix(end + 1)) {
    // The launcher may have left a line of its own unfinished.
    const std::string_view line = rest.substr(0, end);
    const std::size_t mark = line.find(frame_mark);
    const bool framed = mark != std::string::npos && take_frame(line.substr(mark));
    pass_on(rest.substr(0, framed ? mark : end + 1));
  }
  if (bytes.empty() || rest.size() > longest_line) {
    pass_on(std::exchange(rest, {}));
  }
  unfinished_line_.erase(0, unfinished_line_.size() - rest.size());
  if (bytes.empty()) {
    for (auto& [place, rank] : ranks_) {
      rank.release();
    }
  }
}

void Unframer::pass_on(std::string_view bytes) {
  if (!bytes.empty()) {
    if (unframed_ == nullptr) {
      unframed_ =
          &output_.open({.destination = STDERR_FILENO, .sieve = without_false_alarms}, reader_);
    }
    Output::feed(*unframed_, bytes);
  }
}

/// Returns whether it was one.
bool Unframer::take_frame(std::string_view frame) {
  frame = frame.substr(0, frame.rfind(frame_end)).substr(frame_mark.size());
  Origin origin;
  if (!take_number(frame, origin.job) || !take_number(frame, origin.rank) || frame.size() < 2) {
    return false;
  }
  const auto kind = static_cast<FrameKind>(frame.front());
  std::string_view text = frame.substr(2);
  if (kind == FrameKind::start) {
    return note_start(origin, text);
  }
  const auto rank = ranks_.find({origin.job, origin.rank});
  if (rank == ranks_.end()) {
    return false;
  }
  if (int wait_status = 0; kind == FrameKind::exit && take_number(text, wait_status)) {
    routing_.note_exit(rank->second.origin, wait_status);
    if (std::uint64_t job_id = 0; on_exit_ && take_number(text, job_id)) {
      rank->second.release();
      on_exit_(rank->second.origin, job_id, wait_status);
    }
    return true;
  }
  if (kind == FrameKind::pause) {
    rank->second.release();
    return true;
  }
  RankStream& way = rank->second.streams[kind == FrameKind::output ? 0 : 1];
  if (way.stream == nullptr) {
    return false;
  }
  way.take(unescaped(text));
  return true;
}

bool Unframer::note_start(Origin origin, std::string_view text) {
  if (!take_number(text, origin.job_size) || !take_number(text, origin.pid) ||
      !take_number(text, origin.host_index)) {
    return false;
  }
  origin.host = text;
  if (origin.host_index < 0) {
    origin.host_index = index_of(origin.host);
  }
  // Nothing else keeps a relay from telling of its rank's end.
  routing_.note_exit(origin, SIGKILL);

  Rank& rank = ranks_[{origin.job, origin.rank}] = {origin};
  for (Route& route : routing_.routes(origin)) {
    route.label = routing_.label(origin, route.destination);
    rank.streams.at(route.destination - STDOUT_FILENO).stream = &output_.open(route);
  }
  return true;
}

/// Hosts that the command does not name are counted as they are heard from.
int Unframer::index_of(const std::string& host) {
  const auto index =
      std::ranges::find_if(hosts_,
                           [&](const std::string& name) { return is_same_host(name, host); }) -
      hosts_.begin();
  if (index == std::ssize(hosts_)) {
    hosts_.push_back(host);
  }
  return static_cast<int>(index);
}

}  // namespace weft::mpirun
