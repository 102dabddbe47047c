// The options that say where the ranks' input comes from, and where their output goes. Files and
// labels look like those of the launcher that has the option, since scripts read them.
#include <map>

#include "command/options.hpp"
#include "command/words.hpp"

namespace weft::mpirun {
namespace {

/// As a format string that stands for itself.
std::string literal(std::string_view text) {
  std::string format;
  for (const char letter : text) {
    format.append(letter == '{' || letter == '}' ? 2 : 1, letter);
  }
  return format;
}

/// The option's value, a pattern of Hydra's, as a format string.
std::string hydra_pattern(const Reading& in) {
  const std::map<char, std::string> fields = {{'r', "{rank}"},    {'g', "{job_index}"},
                                              {'h', "{host}"},    {'p', "{host_index}"},
                                              {'t', "{seconds}"}, {'%', "%"}};
  std::string format;
  std::string_view rest = in.value;
  for (std::size_t at = 0; (at = rest.find('%')) != std::string::npos; rest.remove_prefix(at + 2)) {
    const auto field = fields.find(at + 1 < rest.size() ? rest[at + 1] : '\0');
    if (field == fields.end()) {
      give_up(wrong_usage, "{} knows %r, %g, %h, %p, %t and %%, but not {}", in.option,
              in_quotes(rest.substr(at, 2)));
    }
    format += literal(rest.substr(0, at)) + field->second;
  }
  return format + literal(rest);
}

void require_name(const Reading& in, const std::string& name) {
  if (name.empty()) {
    give_up(wrong_usage, "{} needs the name of a file or folder", in.option);
  }
}

void set_hydra_file(Reading& in, int stream) {
  require_name(in, in.value);
  in.command.output.files.at(stream) = hydra_pattern(in);
  in.command.output.copy = false;
}

void set_hydra_label(Reading& in, std::string format) {
  in.command.output.rank_label = std::move(format);
  in.command.output.labels_stream = false;
}

void set_tag(Reading& in, const char* format = "[{job},{rank}]") {
  in.command.output.rank_label = format;
  in.command.output.labels_stream = true;
}

void set_timestamp(Reading& in) {
  in.command.output.time_label = "[{date}]";
  in.command.output.labels_stream = true;
}

/// Takes the qualifiers off "TEXT:nocopy:raw" or "TEXT:nojobid,nocopy". Other colons are the
/// text's.
Names take_qualifiers(std::string& text) {
  Names found;
  for (std::size_t at = 0; (at = text.find_last_of(":,")) != std::string::npos; text.resize(at)) {
    std::string word = lower_case(text.substr(at + 1));
    if (!has_name({"copy", "nocopy", "nojobid", "raw"}, word)) {
      break;
    }
    found.push_back(std::move(word));
  }
  return found;
}

/// `job` is the folder that each job gets inside the one that is named.
void set_folder(Reading& in, std::string name, const char* job) {
  const Names qualifiers = take_qualifiers(name);
  require_name(in, name);
  const std::string folder =
      literal(name) + (has_name(qualifiers, "nojobid") ? "" : job) + "/rank.{padded_rank}/";
  in.command.output.files = {folder + "stdout", folder + "stderr"};
  in.command.output.copy = !has_name(qualifiers, "nocopy");
}

void set_files(Reading& in, std::string name) {
  in.command.output.copy = !has_name(take_qualifiers(name), "nocopy");
  require_name(in, name);
  const std::string stem = literal(name) + ".{job_name}.{padded_rank}";
  in.command.output.files = {stem + ".out", stem + ".err"};
}

/// Open MPI 5's list, in which a word may be cut short.
void choose_output(Reading& in) {
  bool may_copy = true;
  for (const std::string& item : list_items(in.value)) {
    const std::size_t equals = item.find('=');
    const std::string name = equals == std::string::npos ? "" : item.substr(equals + 1);
    std::string word = lower_case(item.substr(0, equals));
    may_copy = !has_name(take_qualifiers(word), "nocopy") && word != "nocopy" && may_copy;
    const auto is = [&](std::string_view whole) { return whole.starts_with(word); };
    if (word.empty() || word == "nocopy" || word == "copy" || word == "raw") {
      continue;
    }
    if (is("tag")) {
      set_tag(in);
    } else if (is("tag-detailed")) {
      set_tag(in, "[{job},{rank}][{host}:{pid}]");
    } else if (is("tag-fullname")) {
      set_tag(in, "[{job_name},{rank}]");
    } else if (is("rank")) {
      set_tag(in, "[{rank}]");
    } else if (is("timestamp")) {
      set_timestamp(in);
    } else if (is("merge-stderr-to-stdout")) {
      in.command.output.merge_errors = true;
    } else if (is("directory")) {
      set_folder(in, name, "/{job_name}");
    } else if (is("filename")) {
      set_files(in, name);
    } else {
      give_up(wrong_usage,
              "{} knows tag, tag-detailed, tag-fullname, rank, timestamp, merge, dir=FOLDER and "
              "file=NAME, but not '{}'",
              in.option, word);
    }
  }
  in.command.output.copy = in.command.output.copy && may_copy;
}

constexpr Option stream_table[] = {
    {"stdin", one, "RANK", "which rank reads standard input, or none (default: 0)",
     [](Reading& in) {
       in.command.input_rank =
           in.value == "none" ? std::nullopt : std::optional(number_given(in, 0));
     }},

    {"tag-output", nothing, "",
     "start each line with [JOB,RANK]<stdout>:", [](Reading& in) { set_tag(in); }},
    {"l,prepend-rank", nothing, "", "start each line with [RANK]",
     [](Reading& in) { set_hydra_label(in, "[{spawned_job}{rank}] "); }},
    {"prepend-pattern", one, "PATTERN", "start each line with this; %r is the rank, %h its host",
     [](Reading& in) { set_hydra_label(in, hydra_pattern(in)); }},
    {"timestamp-output", nothing, "", "start each line with the date and time", set_timestamp},
    {"prepend-timestamp", nothing, "", nullptr,
     [](Reading& in) { in.command.output.time_label = "{numeric_date} : "; }},

    {"output-filename", one, "FOLDER", "also write output to FOLDER/1/rank.N/stdout and stderr",
     [](Reading& in) { set_folder(in, in.value, "/{job}"); }},
    {"output-directory", one, "", nullptr,
     [](Reading& in) { set_folder(in, in.value, "/{job_name}"); }},
    {"outfile-pattern,outfile", one, "FILE", "write output there instead, as in out.%r",
     [](Reading& in) { set_hydra_file(in, 0); }},
    {"errfile-pattern,errfile", one, "FILE", "the same for errors",
     [](Reading& in) { set_hydra_file(in, 1); }},
    {"output", one, "LIST", "any of: tag, rank, timestamp, merge, dir=FOLDER, file=NAME",
     choose_output},

    {"merge-stderr-to-stdout", nothing, "", "send the ranks' errors to standard output",
     [](Reading& in) { in.command.output.merge_errors = true; }},
    {"output-from", one, "RANK", "drop the output of all other ranks",
     [](Reading& in) { in.command.output.only_rank = number_given(in, 0); }},
    {"print-all-exitcodes", nothing, "", "list the ranks' wait statuses at the end",
     [](Reading& in) { in.command.output.lists_exit_codes = true; }},
    {"relayed", nothing, "", nullptr, [](Reading& in) { in.command.output.relayed = true; }},
};

}  // namespace

std::span<const Option> stream_options() {
  return stream_table;
}

}  // namespace weft::mpirun
