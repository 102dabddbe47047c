// UCX's context, and what it has opened.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "library.hpp"

namespace weft::ucx {

/// One of UCX's transports on one device.
struct Resource {
  enum class Kind { tcp, rdma, shared_memory, within_process };

  std::string transport;
  std::string device;

  Kind kind() const;
};

/// What UCX reads from the environment and its files, at the time of construction.
class Configuration {
 public:
  Configuration();

  ucp_config_t* handle() const { return handle_.get(); }
  /// `name` is a variable's, without its "UCX_".
  std::string get(const std::string& name) const;
  void set(const char* name, const std::string& value);

 private:
  struct Release {
    void operator()(ucp_config_t* configuration) const { ucp.config_release(configuration); }
  };

  std::unique_ptr<ucp_config_t, Release> handle_;
};

class Context {
 public:
  /// It may be slow.
  Context(const Configuration& configuration, int ranks);

  ucp_context_h handle() const { return handle_.get(); }
  std::vector<Resource> resources() const;

 private:
  struct Cleanup {
    void operator()(ucp_context_h context) const { ucp.cleanup(context); }
  };

  std::unique_ptr<ucp_context, Cleanup> handle_;
};

}  // namespace weft::ucx
