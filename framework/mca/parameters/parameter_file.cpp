// Reads parameter files and tune files. Both kinds take "name = value" lines and "-mca name value"
// lines; tune files also take "-x VARIABLE[=VALUE]".
#include <iconv.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <weft/error.hpp>

#include "mca/parameters/sources.hpp"

namespace weft {
namespace {

/// A scheduler's node file has a line for each rank.
constexpr std::size_t largest_file = 32 << 20;
constexpr int most_bad_lines = 10;

std::string file_bytes(const std::string& path) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rbe"),
                                                             std::fclose);
  std::string bytes;
  std::array<char, 4096> block{};
  while (file && std::feof(file.get()) == 0 && std::ferror(file.get()) == 0) {
    bytes.append(block.data(), std::fread(block.data(), 1, block.size(), file.get()));
    if (bytes.size() > largest_file) {
      fail(WEFT_ERR_ARG, "it is larger than the limit of 32 MiB");
    }
  }
  if (!file || std::ferror(file.get()) != 0) {
    fail(WEFT_ERR_ARG, "{}", system_reason());
  }
  return bytes;
}

std::string from_utf16(std::string bytes) {
  std::string text(bytes.size() * 2, '\0');
  char* input = bytes.data();
  char* output = text.data();
  std::size_t input_left = bytes.size();
  std::size_t output_left = text.size();
  if (iconv_t converter = iconv_open("UTF-8", "UTF-16");
      converter != reinterpret_cast<iconv_t>(-1)) {
    iconv(converter, &input, &input_left, &output, &output_left);
    iconv_close(converter);
  }
  if (input_left != 0) {
    fail(WEFT_ERR_ARG, "it cannot be decoded as UTF-16; save it as UTF-8");
  }
  text.resize(text.size() - output_left);
  return text;
}

}  // namespace

std::string file_text(const std::string& path) {
  static constexpr std::array<std::array<std::string_view, 2>, 9> plain_forms{{{"\r\n", "\n"},
                                                                               {"\r", "\n"},
                                                                               {"\uFEFF", ""},
                                                                               {"\u200B", ""},
                                                                               {"\u00A0", " "},
                                                                               {"\u201C", "\""},
                                                                               {"\u201D", "\""},
                                                                               {"\u2018", "'"},
                                                                               {"\u2019", "'"}}};
  std::string bytes = file_bytes(path);
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) {
    bytes = from_utf16(bytes);
  }
  if (bytes.find('\0') != std::string::npos) {
    fail(WEFT_ERR_ARG, "it holds zero bytes; save it as UTF-8 text");
  }
  for (const auto& [form, plain] : plain_forms) {
    std::string text;
    std::size_t from = 0;
    for (std::size_t at = 0; (at = bytes.find(form, from)) != std::string::npos;) {
      text.append(bytes, from, at - from).append(plain);
      from = at + form.size();
    }
    bytes = std::move(text.append(bytes, from));
  }
  return bytes;
}

namespace {

bool is_blank(char letter) {
  return letter == ' ' || letter == '\t';
}

/// Takes text off the front of `rest`, up to a comment or, for a `word`, a blank. Quotes, which may
/// open at its start or after '=', protect both and are dropped.
std::string take_text(std::string_view& rest, bool word) {
  rest = trimmed(rest);
  std::string text;
  std::size_t kept = 0;  // Blanks after this much are dropped.
  for (char previous = ' '; !rest.empty();) {
    const char letter = rest.front();
    const bool inside_word = kept == text.size() && !is_blank(previous) && previous != '"' &&
                             rest.size() > 1 && !is_blank(rest[1]);
    if (letter == '#' && !inside_word) {
      rest = {};
    } else if (word && is_blank(letter)) {
      break;
    } else if ((letter == '"' || letter == '\'') && (text.empty() || previous == '=')) {
      const std::size_t close = rest.find(letter, 1);
      if (close == std::string_view::npos) {
        fail(WEFT_ERR_ARG, "a quote is not closed");
      }
      kept = text.append(rest.substr(1, close - 1)).size();
      rest.remove_prefix(close + 1);
      previous = '"';
    } else {
      text += previous = letter;
      kept = is_blank(letter) ? kept : text.size();
      rest.remove_prefix(1);
    }
  }
  text.resize(kept);
  return text;
}

/// Reads one line into `sources`, or throws and adds nothing.
class LineReader {
 public:
  LineReader(std::string_view line, const Assignment& blank) : rest_(line), blank_(blank) {}

  void read_into(Sources& sources) {
    if (!at_end() && !rest_.starts_with('-')) {
      read_equation();
    }
    while (!at_end()) {
      read_option();
    }
    sources.assignments.insert(sources.assignments.end(), assignments_.begin(), assignments_.end());
    sources.exports.insert(sources.exports.end(), exports_.begin(), exports_.end());
  }

 private:
  bool at_end() {
    rest_ = trimmed(rest_);
    return rest_.empty() || rest_.starts_with('#');
  }

  std::string operand(std::string_view usage) {
    if (at_end()) {
      fail(WEFT_ERR_ARG, "expected '{}'", usage);
    }
    return take_text(rest_, true);
  }

  void assign(std::string_view name, std::string value) {
    Assignment& assignment = assignments_.emplace_back(blank_);
    assignment.name = name;
    assignment.value = std::move(value);
  }

  void read_equation() {
    const std::size_t equals = rest_.find('=');
    const std::string_view name = trimmed(rest_.substr(0, equals));
    if (equals == std::string_view::npos || name.empty() ||
        name.find_first_of(" \t#") != std::string_view::npos) {
      fail(WEFT_ERR_ARG, "expected '{}'",
           blank_.source == Source::tune_file ? "-mca NAME VALUE" : "name = value");
    }
    rest_.remove_prefix(equals + 1);
    assign(name, take_text(rest_, false));
  }

  void read_option() {
    const std::string option = take_text(rest_, true);
    if (option == "-mca" || option == "--mca") {
      const std::string name = operand("-mca NAME VALUE");
      assign(name, operand("-mca NAME VALUE"));
    } else if (option != "-x" && option != "--x") {
      fail(WEFT_ERR_ARG, "{} is neither -mca nor -x", in_quotes(option));
    } else if (blank_.source != Source::tune_file) {
      fail(WEFT_ERR_ARG, "-x works only in a file given to --tune");
    } else {
      read_export(operand("-x VARIABLE[=VALUE]"));
    }
  }

  void read_export(const std::string& text) {
    const std::size_t equals = text.find('=');
    const std::string name = text.substr(0, equals);
    const char* value = equals == std::string::npos ? std::getenv(name.c_str()) : &text[equals + 1];
    if (name.empty() || value == nullptr) {
      fail(WEFT_ERR_ARG, "there is no variable {} to pass on", in_quotes(name));
    }
    if (name.starts_with(variable_prefix)) {
      assign(name.substr(variable_prefix.size()), value);
    } else {
      exports_.push_back({name, value});
    }
  }

  std::string_view rest_;
  const Assignment& blank_;
  std::vector<Assignment> assignments_;
  std::vector<NamedValue> exports_;
};

}  // namespace

std::optional<std::string> read_parameter_file(const std::string& path, Source source,
                                               Sources& sources) {
  std::string text;
  try {
    text = file_text(path) + '\n';
  } catch (const Error& error) {
    return error.what();
  }
  Assignment blank{.source = source, .path = path};
  Names& warnings = sources.findings.warnings;
  int bad_lines = 0;
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(line.size() + 1);
    ++blank.line;
    try {
      LineReader(line, blank).read_into(sources);
    } catch (const Error& error) {
      if (++bad_lines <= most_bad_lines) {
        warnings.push_back(fmt::format("{}: ignoring {}: {}", blank.place(),
                                       in_quotes(trimmed(line)), error.what()));
      }
    }
  }
  if (bad_lines > most_bad_lines) {
    warnings.push_back(fmt::format("{}: ignoring {} more lines that cannot be read", path,
                                   bad_lines - most_bad_lines));
  }
  return std::nullopt;
}

}  // namespace weft
