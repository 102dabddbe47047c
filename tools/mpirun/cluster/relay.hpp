// Output of ranks on other hosts, where it matters which rank wrote what. Launchers differ in how
// they label, cut and store output, so they only carry it: a relay beside each rank turns its bytes
// into frames on standard error, and mpirun's Unframer turns them back.
//
// A frame is a line of one size: "MARK JOB RANK KIND TEXT|" and blanks. srun keeps so short a line
// whole. prterun may put another rank's bytes between any two reads, but it reads standard error
// from a pipe, 4096 bytes at a time, and so never stops inside a frame.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <tuple>

#include "command/command.hpp"
#include "machine/output.hpp"
#include "machine/routing.hpp"
#include "support/text.hpp"

namespace weft::mpirun {

inline constexpr std::string_view frame_mark = "\036weft-relay ";
inline constexpr char frame_end = '|';
inline constexpr std::size_t frame_size = 512;

enum class FrameKind : char {
  start = 's',   ///< The text is "JOB_SIZE PID HOST_INDEX HOST". An unknown index is -1.
  output = 'o',  ///< Bytes, or none at the stream's end.
  errors = 'e',
  pause = 'p',  ///< The rank has left a line unfinished for a while. It may be a prompt.
  exit = 'x'    ///< "WAIT_STATUS JOB_ID". The second is as in a `weft_process_name`.
};

/// In a frame's text each of the first stands as a backslash and its twin in the second.
inline constexpr std::string_view escaped_bytes{"\\\n\r\0", 4};
inline constexpr std::string_view escape_letters = "\\nr0";

/// Forks, and returns in the child. The parent relays its output, and then ends as it did.
void start_relay(bool merge_errors);

/// The parameters by which PRRTE starts spawned ranks behind a relay too.
std::vector<Assignment> relay_parameters(const Command& command);

/// Takes the launcher's standard error apart, on the output thread.
class Unframer {
 public:
  using ExitReader = std::function<void(const Origin&, std::uint64_t job_id, int wait_status)>;

  /// `reader` sees what is no frame. Throws a Failure if the files will have no folder.
  Unframer(const Command& command, Output& output, Output::Reader reader, ExitReader on_exit = {});

  /// No bytes mean the end.
  void take(std::string_view bytes);
  std::string exit_codes() const { return routing_.exit_codes(); }

 private:
  /// A line's frames may arrive far apart, so only the relay can tell when the rank has paused.
  struct RankStream {
    void take(const std::string& bytes);
    void release(std::size_t size = std::string::npos);

    Output::Stream* stream = nullptr;  ///< Null once it has ended.
    std::string held;
  };

  struct Rank {
    void release() {
      streams[0].release();
      streams[1].release();
    }

    Origin origin;
    std::array<RankStream, 2> streams;
  };

  bool take_frame(std::string_view frame);
  bool note_start(Origin origin, std::string_view text);
  int index_of(const std::string& host);
  void pass_on(std::string_view bytes);

  Output& output_;
  Output::Reader reader_;
  ExitReader on_exit_;
  Routing routing_;
  Names hosts_;
  std::map<std::tuple<int, int>, Rank> ranks_;  ///< By job and rank.
  std::string unfinished_line_;
  Output::Stream* unframed_ = nullptr;
};

}  // namespace weft::mpirun
