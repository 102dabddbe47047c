// Published names. Each is a local socket of its publisher's, so every launch of this user on this
// machine sees it, and it cannot outlive the process. The launcher's own name service, if it has
// one, carries names to other machines.
#pragma once

#include <map>
#include <memory>
#include <string>

namespace weft::dpm {

class Names {
 public:
  Names();
  ~Names();

  void publish(const std::string& service, const std::string& port);
  void unpublish(const std::string& service, const std::string& port);
  static std::string lookup(const std::string& service);

 private:
  class Publication;
  std::map<std::string, std::unique_ptr<Publication>> published_;
};

}  // namespace weft::dpm
