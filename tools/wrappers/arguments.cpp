// Separates a wrapper's own options from the compiler's. An option parser would not do: every word
// that is not ours must reach the compiler unchanged and in order.
#include "arguments.hpp"

#include <algorithm>
#include <map>
#include <weft/error.hpp>

namespace weft {
namespace {

/// Open MPI's spellings and MPICH's, with one dash or two.
std::optional<Query> query_named(std::string_view word) {
  static const std::map<std::string_view, Query> queries{
      {"-showme", Query::whole_command},
      {"-show", Query::whole_command},
      {"-compile-info", Query::compile_command},
      {"-compile_info", Query::compile_command},
      {"-link-info", Query::link_command},
      {"-link_info", Query::link_command},
      {"-showme:command", Query::compiler},
      {"-showme:compile", Query::compile_flags},
      {"-show-compile-info", Query::compile_flags},
      {"-showme:link", Query::link_flags},
      {"-show-link-info", Query::link_flags},
      {"-showme:incdirs", Query::include_folders},
      {"-showme:libdirs", Query::library_folders},
      {"-showme:libs", Query::libraries},
      {"-showme:version", Query::version},
      {"-showme:help", Query::help},
  };
  const std::string_view name = word.substr(word.starts_with("--") ? 1 : 0);
  if (const auto found = queries.find(name); found != queries.end()) {
    return found->second;
  }
  if (name.starts_with("-showme:")) {
    fail(WEFT_ERR_ARG, "unknown query {}; -showme:help lists them", in_quotes(word));
  }
  return std::nullopt;
}

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::find(words.begin(), words.end(), word) != words.end();
}

bool takes_next_word(std::string_view option) {
  return is_among(option, {"-o", "-x", "-D", "-U", "-I", "-L", "-include", "-isystem", "-MF", "-MT",
                           "-MQ", "-Xlinker", "-Xassembler", "-Xpreprocessor", "-Xclang"});
}

/// A header is precompiled, and gives the linker nothing.
bool is_linker_input(std::string_view word) {
  if (word.starts_with('-')) {
    return word == "-" || word.starts_with("-l") || word.starts_with("-Wl,");
  }
  return !word.ends_with(".h") && !word.ends_with(".hpp");
}

bool is_library(std::string_view word) {
  return word.starts_with("-l") || word.starts_with('@') || word.find(",-l") != word.npos ||
         word.ends_with(".so") || word.find(".so.") != word.npos;
}

}  // namespace

WrapperArguments read_wrapper_arguments(const Names& words) {
  WrapperArguments arguments;
  for (auto word = words.begin(); word != words.end(); ++word) {
    if (const std::optional<Query> query = query_named(*word)) {
      arguments.query = query;
    } else if (is_among(word->substr(0, word->find('=') + 1),
                        {"-cc=", "-cxx=", "-CC=", "-fc=", "-f90=", "-f77="})) {
      arguments.compiler = word->substr(word->find('=') + 1);
    } else {
      arguments.passed_on.push_back(*word);
      arguments.has_input |= is_linker_input(*word);
      arguments.has_library |= is_library(*word);
      arguments.stops_before_linking |=
          is_among(*word, {"-c", "-S", "-E", "-M", "-MM", "-r", "-fsyntax-only"});
      if (takes_next_word(*word) && word + 1 != words.end()) {
        arguments.output = *word == "-o" ? word[1] : arguments.output;
        arguments.passed_on.push_back(*++word);
      } else if (word->starts_with("-o")) {
        arguments.output = word->substr(2);
      }
    }
  }
  return arguments;
}

}  // namespace weft
