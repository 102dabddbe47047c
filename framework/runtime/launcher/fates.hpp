// What a rank and its warden say to each other about the ends of processes. The warden is mpirun,
// or under another launcher the root of the collectors: the one process that knows every fate.
#pragma once

#include <weft/services/peers.h>

#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>
#include <weft/wire.hpp>

namespace weft {

/// A process's name, as a key.
using ProcessKey = std::pair<std::uint64_t, std::uint64_t>;

inline ProcessKey key_of(weft_process_name name) {
  return {name.job, name.rank};
}

struct Fate {
  enum class Kind : std::uint8_t {
    died,    ///< It will never run again. Every process is told.
    ended,   ///< It has finalized and exited. Only those that asked are told.
    unknown  ///< The warden does not keep that process, or PRRTE knows only that it has gone.
  };

  Kind kind = Kind::died;
  weft_process_name process{};
  /// Of a death. It follows the process's name in a sentence: "was killed by SIGKILL".
  std::string how{};
};

inline std::vector<std::byte> encode_fates(std::span<const Fate> fates) {
  WireWriter writer;
  for (const Fate& fate : fates) {
    writer.value(fate.kind).value(fate.process).text(fate.how);
  }
  return writer.take();
}

inline std::vector<Fate> decode_fates(std::span<const std::byte> bytes) {
  std::vector<Fate> fates;
  for (WireReader reader(bytes); !reader.at_end();) {
    fates.push_back({reader.value<Fate::Kind>(), reader.value<weft_process_name>(), reader.text()});
  }
  return fates;
}

/// What a rank asks of its warden. Any answer comes later, as fates.
struct Plea {
  enum class Kind : std::uint8_t {
    listen,   ///< Tell me the deaths so far. `number` is my pid, or 0 if it means nothing to you.
    ready,    ///< I was spawned, and am through the meetings of MPI_Init.
    watch,    ///< Tell me when these have ended.
    suspect,  ///< I have lost these, for the reason in `text`: kill them, unless they have
              ///< finalized.
    abort,    ///< Kill these, or if there are none end all jobs. `number` is the exit status, and
              ///< `text` the line.
    crashed   ///< From my collector: I print my own report, which names my death.
  };

  Kind kind = Kind::listen;
  std::vector<weft_process_name> processes{};
  std::string text{};
  int number = 0;
  weft_process_name from{};

  std::vector<std::byte> encode() const {
    WireWriter writer;
    writer.value(kind).text(text).value(number).value(from);
    for (const weft_process_name process : processes) {
      writer.value(process);
    }
    return writer.take();
  }

  static Plea decode(std::span<const std::byte> bytes) {
    WireReader reader(bytes);
    Plea plea{.kind = reader.value<Kind>(),
              .text = reader.text(),
              .number = reader.value<int>(),
              .from = reader.value<weft_process_name>()};
    while (!reader.at_end()) {
      plea.processes.push_back(reader.value<weft_process_name>());
    }
    return plea;
  }
};

}  // namespace weft
