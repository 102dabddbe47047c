// The order of each message's fields.
#include "ps/dialogue.hpp"

#include "ps/fields.hpp"

namespace weft::mpirun {
namespace {

/// It changes whenever the fields of a question or an answer do.
constexpr std::string_view dialogue_version = "weft_ps 1";

std::string list_as_fields(const std::vector<std::string>& items) {
  std::string bytes = as_fields(items.size());
  for (const std::string& item : items) {
    bytes += as_fields(item);
  }
  return bytes;
}

template <class ReadItem>
auto read_list(FieldReader& in, ReadItem read_item) {
  std::vector<decltype(read_item())> items;
  for (int left = in.number(); left > 0; --left) {
    items.push_back(read_item());
  }
  return items;
}

}  // namespace

std::string encode(const PsQuestion& question) {
  std::string bytes = as_fields(dialogue_version, question.picture, question.stacks, question.json,
                                question.ranks.size());
  for (const int rank : question.ranks) {
    bytes += as_fields(rank);
  }
  return bytes + as_fields(question.holding_process);
}

PsQuestion decode_question(std::string_view bytes) {
  FieldReader in(bytes);
  if (in.text() != dialogue_version) {
    throw BrokenFields();
  }
  return {in.flag(), in.flag(), in.flag(), read_list(in, [&] { return in.number(); }), in.number()};
}

std::string encode(const PsAnswer& answer) {
  return as_fields(answer.refusal, answer.census.ranks) + list_as_fields(answer.census.hosts) +
         list_as_fields(answer.command) + as_fields(answer.picture);
}

PsAnswer decode_answer(std::string_view bytes) {
  FieldReader in(bytes);
  if (std::string refusal = in.text(); !refusal.empty()) {
    return {std::move(refusal)};
  }
  const auto text = [&] { return in.text(); };
  return {"", {in.number<long>(), read_list(in, text)}, read_list(in, text), in.text()};
}

std::string encode(const ProcessStacks& stacks) {
  std::string bytes = as_fields(stacks.pid, stacks.threads.size());
  for (const ThreadStack& thread : stacks.threads) {
    bytes += as_fields(thread.thread, thread.frames.size());
    for (const CallSite& frame : thread.frames) {
      bytes += as_fields(frame.function, frame.file, frame.line, frame.module, frame.offset);
    }
    bytes += as_fields(thread.problem);
  }
  return bytes + as_fields(stacks.why_none);
}

std::vector<ProcessStacks> decode_stacks(std::string_view bytes) {
  FieldReader in(bytes);
  const auto frame = [&] {
    return CallSite{in.text(), in.text(), in.number(), in.text(), in.number<std::uint64_t>()};
  };
  const auto thread = [&] { return ThreadStack{in.number(), read_list(in, frame), in.text()}; };
  std::vector<ProcessStacks> all;
  try {
    while (!in.at_end()) {
      all.push_back({in.number(), read_list(in, thread), in.text()});
    }
  } catch (const BrokenFields&) {
    return all;
  }
  return all;
}

}  // namespace weft::mpirun
