// UCX's context, started without disturbing the program, and what it has opened.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "library.hpp"
#include "settings.hpp"

namespace weft::ucx {

/// One of UCX's transports on one device.
struct Resource {
  std::string transport;
  std::string device;
};

class Context {
 public:
  /// Loads UCX and starts it, which may be slow. The caller holds a LibraryStart with the
  /// settings' variables, since UCX reads some of them only from the environment.
  Context(const Settings& settings, int ranks);

  ucp_context_h handle() const { return handle_.get(); }
  std::vector<Resource> resources() const;

 private:
  struct Cleanup {
    void operator()(ucp_context_h context) const { ucp.cleanup(context); }
  };

  std::unique_ptr<ucp_context, Cleanup> handle_;
};

}  // namespace weft::ucx
