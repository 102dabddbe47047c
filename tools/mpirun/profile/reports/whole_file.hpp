// A report's file, which appears whole or not at all.
#pragma once

#include <string>
#include <string_view>
#include <weft/descriptor.hpp>

namespace weft::mpirun {

/// The text goes to a draft beside the file, which takes its place at the end. Pipes, devices and
/// our own standard streams are written directly. Every member throws a Failure that names the
/// file.
class WholeFile {
 public:
  explicit WholeFile(std::string path);
  WholeFile(const WholeFile&) = delete;
  /// Removes an unfinished draft.
  ~WholeFile();

  void write(std::string_view text);
  void finish();

  /// Whether one could be made. It changes nothing, and opens no pipe, whose reader would take the
  /// close for the end.
  static void check(const std::string& path);

 private:
  void start_draft();
  void flush();
  [[noreturn]] void refuse(const std::string& reason) const;

  std::string path_;
  /// What the path's links lead to.
  std::string target_;
  /// Empty if there is none.
  std::string draft_;
  Descriptor descriptor_;
  std::string unwritten_;
};

}  // namespace weft::mpirun
