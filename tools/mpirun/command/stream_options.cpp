// The options that say where the ranks' input comes from, and where their output goes.
#include "command/options.hpp"
#include "command/words.hpp"

namespace weft::mpirun {
namespace {

void choose_output(Reading& in) {
  for (const std::string& word : list_items(lower_case(in.value))) {
    if (word == "tag") {
      in.command.labels = Labels::open_mpi;
    } else if (word == "merge" || word == "merge-stderr-to-stdout") {
      in.command.merge_errors_into_output = true;
    } else {
      give_up(wrong_usage, "{} knows 'tag' and 'merge', but not '{}'", in.option, word);
    }
  }
}

constexpr Option stream_table[] = {
    {"stdin", one, "RANK", "which rank reads standard input, or none (default: 0)",
     [](Reading& in) {
       in.command.input_rank =
           in.value == "none" ? std::nullopt : std::optional(number_given(in, 0));
     }},
    {"tag-output", nothing, "", "start each line with [JOB,RANK]<stdout>:",
     [](Reading& in) { in.command.labels = Labels::open_mpi; }},
    {"l,prepend-rank", nothing, "", "start each line with [RANK]",
     [](Reading& in) { in.command.labels = Labels::mpich; }},
    {"merge-stderr-to-stdout", nothing, "", "send the ranks' errors to standard output",
     [](Reading& in) { in.command.merge_errors_into_output = true; }},
    {"output", one, "", nullptr, choose_output},
    {"output-filename,outfile-pattern,errfile-pattern", nothing, "", nullptr,
     [](Reading& in) {
       give_up(wrong_usage,
               "{} is not supported; use --tag-output, or a wrapper that redirects by $PMIX_RANK",
               in.option);
     }},
};

}  // namespace

std::span<const Option> stream_options() {
  return stream_table;
}

}  // namespace weft::mpirun
