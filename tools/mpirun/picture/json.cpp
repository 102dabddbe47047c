// docs/weft_ps.md has the format, in which a field may only be added.
#include "picture/json.hpp"

#include <algorithm>

#include "picture/json_values.hpp"

namespace weft::mpirun {
namespace {

constexpr const char* null = "null";

/// `names` are in the order of the enumeration. A rank may have written any value.
template <class Enumeration>
std::string name_of(Enumeration value, std::initializer_list<const char*> names) {
  const auto index = static_cast<std::size_t>(value);
  return index < names.size() ? json_string(names.begin()[index]) : null;
}

std::string amount(std::int64_t number) {
  return number < 0 ? null : std::to_string(number);
}

/// Of ranks or tags, where `any` is the wildcard and any other negative number is none.
std::string range_as_json(int first, int last, int any) {
  return first == any ? json_string("any") : first < 0 ? null : fmt::format("[{},{}]", first, last);
}

std::string object_as_json(const ObjectRecord& object) {
  if (object.kind == ObjectRecord::Kind::none) {
    return null;
  }
  return json_object({{"kind", name_of(object.kind, {"none", "world", "self", "intracommunicator",
                                                     "intercommunicator", "window", "file"})},
                      {"id", json_string(fmt::format("{:x}", object.id))},
                      {"name", json_text_if_any(object.name.view())},
                      {"ranks", std::to_string(object.ranks)},
                      {"remote_ranks", std::to_string(object.remote_ranks)},
                      {"bytes", amount(object.bytes)}});
}

std::string frame_as_json(const CallSite& frame) {
  return json_object({{"function", json_text_if_any(frame.function)},
                      {"file", json_text_if_any(frame.file)},
                      {"line", frame.line > 0 ? std::to_string(frame.line) : null},
                      {"module", json_text_if_any(frame.module)},
                      {"offset", frame.offset != 0 ? std::to_string(frame.offset) : null}});
}

std::string stack_as_json(const ThreadStack& stack) {
  return json_object({{"thread", std::to_string(stack.thread)},
                      {"frames", json_array(stack.frames, frame_as_json)},
                      {"problem", json_text_if_any(stack.problem)}});
}

/// Writes the records of one job's ranks.
class RecordWriter {
 public:
  RecordWriter(const Picture& picture, const JobPicture& home) : picture_(picture), home_(home) {}

  std::string rank(const RankPicture& rank) const {
    const RankSnapshot& state = rank.state;
    JsonMembers members{
        {"rank", std::to_string(rank.rank)},
        {"host", json_string(rank.host)},
        {"pid", rank.pid > 0 ? std::to_string(rank.pid) : null},
        {"stage", name_of(state.stage, {"before_mpi", "in_mpi", "finalized", "dead"})},
        {"answer", name_of(state.answer, {"none", "given", "stopped", "ended", "none"})}};
    add_statement(state.statement ? &*state.statement : nullptr, members);
    members.push_back(
        {"stacks", rank.stacks.empty() ? null : json_array(rank.stacks, stack_as_json)});
    members.push_back({"why_no_stacks", json_text_if_any(rank.why_no_stacks)});
    return "\n" + json_object(members);
  }

 private:
  void add_statement(const Statement* statement, JsonMembers& members) const {
    const bool has_lists = statement != nullptr && statement->lists_known;
    const auto one_thread = [&](const ThreadRecord& each) { return thread(each); };
    const auto one_connection = [&](const ConnectionRecord& each) {
      return json_object({{"btl", json_string(each.btl.view())},
                          {"peer", amount(each.peer.rank)},
                          {"peer_world", world_of(each.peer)}});
    };
    members.insert(
        members.end(),
        {{"calls", statement != nullptr ? json_array(statement->threads, one_thread) : null},
         {"requests", has_lists ? batches(statement->requests) : null},
         {"complete_requests", has_lists ? amount(statement->complete_requests) : null},
         {"unmatched", has_lists ? batches(statement->unmatched) : null},
         {"locks", has_lists ? batches(statement->locks) : null},
         {"pending_connections",
          has_lists ? json_array(statement->pending_connections, one_connection) : null},
         {"left_out", has_lists ? left_out(*statement) : null}});
  }

  static std::string left_out(const Statement& statement) {
    return json_object({{"calls", amount(statement.threads_left_out)},
                        {"requests", amount(statement.requests.left_out)},
                        {"unmatched", amount(statement.unmatched.left_out)},
                        {"locks", amount(statement.locks.left_out)},
                        {"pending_connections", amount(statement.connections_left_out)}});
  }

  std::string thread(const ThreadRecord& thread) const {
    return json_object(
        {{"thread", std::to_string(thread.id)},
         {"call", json_string(thread.call.view())},
         {"activity", name_of(thread.activity, {"waits", "polls", "works", "calls_back"})},
         {"seconds",
          thread.nanoseconds < 0 ? null : fmt::format("{:.3f}", thread.nanoseconds / 1e9)},
         {"object", object_as_json(thread.object)},
         {"awaited", batches(thread.awaited)},
         {"awaited_left_out", amount(thread.awaited.left_out)},
         {"any_suffices", json_flag(thread.any_suffices)}});
  }

  std::string batches(const Batches& all) const {
    return json_array(all.kept, [&](const Batch& each) { return batch(each); });
  }

  std::string batch(const Batch& batch) const {
    return json_object(
        {{"kind", name_of(batch.kind, {"receive", "send", "collective", "one_sided", "file_access",
                                       "generalized", "lock", "other"})},
         {"count", std::to_string(batch.count)},
         {"object", object_as_json(batch.object)},
         {"peers", range_as_json(batch.peer.rank, batch.last_rank, ProcessRecord::anybody)},
         {"peer_world", world_of(batch.peer)},
         {"tags", range_as_json(batch.tag, batch.last_tag, EnvelopeRecord::any_tag)},
         {"bytes", batch.bytes < 0 ? null : fmt::format("[{},{}]", batch.bytes, batch.most_bytes)},
         {"made_by", json_text_if_any(batch.made_by.view())},
         {"what",
          json_text_if_any(batch.kind == WaitRecord::Kind::condition ? batch.what.view() : "")},
         {"persistent", json_flag(batch.persistent)},
         {"partitioned", json_flag(batch.partitioned)},
         {"freed", json_flag(batch.freed)},
         {"exclusive", json_flag(batch.exclusive)}});
  }

  std::string world_of(const ProcessRecord& peer) const {
    if (peer.rank < 0) {
      return null;
    }
    const auto job = std::ranges::find(picture_, peer.other_job == 0 ? home_.id : peer.other_job,
                                       &JobPicture::id);
    return job != picture_.end() ? std::to_string(job->number) : null;
  }

  const Picture& picture_;
  const JobPicture& home_;
};

}  // namespace

std::string picture_as_json(const Picture& picture, std::span<const int> chosen) {
  return json_array(picture, [&](const JobPicture& job) {
    const RecordWriter writer(picture, job);
    return json_object(
        {{"number", std::to_string(job.number)},
         {"size", std::to_string(job.size)},
         {"missing", json_array(missing_ranks(job, chosen), amount)},
         {"ranks", json_array(chosen_ranks(job, chosen),
                              [&](const RankPicture* rank) { return writer.rank(*rank); })}});
  });
}

}  // namespace weft::mpirun
