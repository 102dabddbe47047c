// The wording of each kind of record.
#include "observe/report/phrases.hpp"

#include <fmt/format.h>

#include "observe/report/marks.hpp"
#include "support/text.hpp"

namespace weft::phrase {
namespace {

using Kind = WaitRecord::Kind;

/// What follows the numbers of ranks. The first job has no label of its own, but needs one where
/// another job is meant by default.
std::string job_of(const ProcessRecord& record, Jobs jobs) {
  if (record.other_job == 0) {
    return "";
  }
  const JobSnapshot* job = find_job(jobs, record.other_job);
  return job == nullptr       ? fmt::format(" of job {:08x}", record.other_job >> 32)
         : job->label.empty() ? " of the first job"
                              : job->label;
}

std::string peers(const Batch& batch, Jobs jobs) {
  return batch.last_rank == batch.peer.rank
             ? process(batch.peer, jobs)
             : fmt::format("ranks {} to {}{}", Mark{Mark::Kind::peer, batch.peer.rank}.marked(),
                           Mark{Mark::Kind::peer, batch.last_rank}.marked(),
                           job_of(batch.peer, jobs));
}

std::string tags(const Batch& batch) {
  const std::string first = Mark{Mark::Kind::tag, batch.tag}.marked();
  return batch.tag == EnvelopeRecord::any_tag ? "any tag"
         : batch.tag == batch.last_tag
             ? "tag " + first
             : fmt::format("tags {} to {}", first, Mark{Mark::Kind::tag, batch.last_tag}.marked());
}

/// "a message", or "3 messages".
std::string so_many(const Batch& batch, std::string_view article, std::string_view noun) {
  return batch.count == 1 ? fmt::format("{} {}", article, noun)
                          : fmt::format("{} {}s", number(batch.count), noun);
}

/// Whatever the waiter has said beside its own words.
std::string particulars(const Batch& batch, bool with_object, Jobs jobs) {
  const bool is_on_it = batch.object.kind >= ObjectRecord::Kind::window;
  Names parts;
  if (batch.peer.rank != ProcessRecord::nobody) {
    parts.push_back(peers(batch, jobs));
  }
  if (batch.tag != EnvelopeRecord::no_tag) {
    parts.push_back(tags(batch));
  }
  if (with_object && batch.object.kind != ObjectRecord::Kind::none && !is_on_it) {
    parts.push_back(object(batch.object));
  }
  return (parts.empty() ? "" : fmt::format(" ({})", joined(parts))) +
         (with_object && is_on_it ? " on " + object(batch.object) : "");
}

/// A peer with no tag is only whichever rank is next, and would set like ranks apart.
std::string collective(const Batch& batch, Jobs jobs) {
  std::string words = "the other ranks";
  if (batch.object.kind != ObjectRecord::Kind::none) {
    words += " of " + object(batch.object);
  }
  if (!batch.made_by.view().empty()) {
    words += fmt::format(" in {}{}", batch.count == 1 ? "" : number(batch.count) + " calls of ",
                         printable(batch.made_by.view()));
  }
  return batch.tag == EnvelopeRecord::no_tag ? words : words + particulars(batch, false, jobs);
}

/// "MPI_Rput to rank 2 on window 'halo' of 64 bytes", with `qualities` before it.
std::string operation(const Batch& batch, std::string_view article, std::string_view qualities,
                      Jobs jobs) {
  const std::string call = printable(batch.made_by.view());
  return fmt::format("{}{} on {}",
                     batch.count == 1
                         ? fmt::format("{} {}{}", article, qualities, call)
                         : fmt::format("{} {}calls of {}", number(batch.count), qualities, call),
                     batch.peer.rank == ProcessRecord::nobody ? "" : " at " + peers(batch, jobs),
                     object(batch.object));
}

std::string lock(const Batch& batch, Jobs jobs) {
  if (batch.peer.rank == ProcessRecord::anybody) {
    return "the shared locks of all ranks on " + object(batch.object);
  }
  return fmt::format("{} of {} on {}",
                     so_many(batch, "the", batch.exclusive ? "exclusive lock" : "shared lock"),
                     peers(batch, jobs), object(batch.object));
}

std::string unready_partitions(const Batch& batch) {
  return fmt::format("{} {}", batch.unready_partitions,
                     batch.unready_partitions == 1 ? "partition" : "partitions");
}

std::string awaited_send(const Batch& batch, Jobs jobs) {
  if (batch.unready_partitions != 0) {
    return fmt::format(
        "MPI_Pready on {} of {} to {} {}", unready_partitions(batch),
        batch.count == 1 ? "its message" : "each of " + so_many(batch, "", "message"),
        peers(batch, jobs), envelope(batch));
  }
  if (batch.unconnected) {
    return outgoing(batch, jobs) + " to leave";
  }
  return outgoing(batch, jobs) + " to be received" +
         (batch.spent_credit < 0
              ? ""
              : fmt::format(", as earlier messages have used up p2p_eager_credit ({} bytes)",
                            batch.spent_credit));
}

}  // namespace

std::string number(std::int64_t low, std::int64_t high) {
  return Mark{Mark::Kind::number, low, high}.marked();
}

std::string process(const ProcessRecord& record, Jobs jobs) {
  return record.rank == ProcessRecord::nobody ? "MPI_PROC_NULL"
         : record.rank == ProcessRecord::anybody
             ? "any rank"
             : "rank " + Mark{Mark::Kind::peer, record.rank}.marked() + job_of(record, jobs);
}

std::string object(const ObjectRecord& record) {
  const std::string name = printable(record.name.view());
  switch (record.kind) {
    case ObjectRecord::Kind::none:
      return "a freed communicator";
    case ObjectRecord::Kind::world:
      return "MPI_COMM_WORLD";
    case ObjectRecord::Kind::self:
      return "MPI_COMM_SELF";
    case ObjectRecord::Kind::file:
      return fmt::format("file '{}'", name);
    case ObjectRecord::Kind::window:
      if (record.bytes < 0) {
        return name.empty() ? "a dynamic window" : fmt::format("dynamic window '{}'", name);
      }
      return fmt::format("{} of {} bytes", name.empty() ? "a window" : "window '" + name + "'",
                         number(record.bytes));
    default:
      break;
  }
  if (!name.empty()) {
    return fmt::format("communicator '{}'", name);
  }
  if (record.kind == ObjectRecord::Kind::intercommunicator) {
    return fmt::format("an intercommunicator of {} local and {} remote ranks", record.ranks,
                       record.remote_ranks);
  }
  return fmt::format("a communicator of {} {}", record.ranks, record.ranks == 1 ? "rank" : "ranks");
}

std::string envelope(const Batch& batch) {
  return fmt::format("with {} on {}", tags(batch), object(batch.object));
}

std::string size(const Batch& batch) {
  return batch.bytes < 0
             ? ""
             : fmt::format("{}{} bytes{}", batch.kind == Kind::receive ? "room for " : "",
                           number(batch.bytes, batch.most_bytes), batch.count == 1 ? "" : " each");
}

std::string incoming(const Batch& batch, Jobs jobs) {
  return fmt::format("{} from {} {}",
                     so_many(batch, "a", batch.partitioned ? "partitioned message" : "message"),
                     peers(batch, jobs), envelope(batch));
}

std::string outgoing(const Batch& batch, Jobs jobs) {
  return fmt::format("{} to {} {}",
                     so_many(batch, "its", batch.partitioned ? "partitioned message" : "message"),
                     peers(batch, jobs), envelope(batch));
}

std::string awaited(const Batch& batch, Jobs jobs) {
  switch (batch.kind) {
    case Kind::receive:
      return incoming(batch, jobs);
    case Kind::send:
      return awaited_send(batch, jobs);
    case Kind::collective:
      return collective(batch, jobs);
    case Kind::one_sided:
    case Kind::file_access:
      return operation(batch, "its", "", jobs) + " to end";
    case Kind::generalized:
      return so_many(batch, "a", "call") + " of MPI_Grequest_complete";
    case Kind::lock:
      return lock(batch, jobs);
    default:
      return printable(batch.what.view()) + particulars(batch, true, jobs);
  }
}

std::string pending(const Batch& batch, Jobs jobs) {
  const std::string qualities = std::string("pending ") + (batch.partitioned  ? "partitioned "
                                                           : batch.persistent ? "persistent "
                                                                              : "");
  std::string words;
  if (batch.kind == Kind::receive || batch.kind == Kind::send) {
    const bool sends = batch.kind == Kind::send;
    words =
        fmt::format("{} {} {} {}", so_many(batch, "a", qualities + (sends ? "send" : "receive")),
                    sends ? "to" : "from", peers(batch, jobs), envelope(batch));
  } else if (!batch.made_by.view().empty()) {
    words = operation(batch, "a", qualities, jobs);
  } else if (batch.kind == Kind::generalized) {
    words = so_many(batch, "a", "pending generalized request");
  } else {
    words = so_many(batch, "a", "pending request") + " for " + awaited(batch, jobs);
  }
  if (batch.unready_partitions != 0) {
    words += fmt::format(", with {} not ready", unready_partitions(batch));
  }
  return batch.freed ? words + ", freed or buffered" : words;
}

std::string unmatched(const Batch& batch, Jobs jobs) {
  return fmt::format("{}{} bytes from {} {}", batch.count == 1 ? "" : number(batch.count) + " of ",
                     number(batch.bytes, batch.most_bytes), peers(batch, jobs), envelope(batch));
}

}  // namespace weft::phrase
