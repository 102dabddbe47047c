// Starting UCX without disturbing the program or overruling the site.
#pragma once

#include <optional>
#include <weft/library_start.hpp>

#include "context.hpp"
#include "settings.hpp"
#include "site.hpp"

namespace weft::ucx {

/// While it lives, the environment is a copy that holds Weft's defaults, so make the workers then.
/// It calls no service, and may be slow.
class Start {
 public:
  /// Loads UCX, and fills in the settings' transports and devices.
  Start(const Wishes& wishes, Settings& settings);

  /// Opens the devices, and fills in the rest of the settings from what UCX has opened. There is a
  /// context for each worker that is needed.
  std::vector<Context> open(int ranks);

 private:
  void load();
  void choose_transports_and_devices();
  Context open_context(const std::string& devices, int ranks) const;
  /// Puts the defaults for that kind of network into the environment.
  void expect(const Opened& network);
  bool leaves_segments_to_us() const;
  bool leaves_keepalive_to_us() const;
  bool wants_own_queues(const Opened& network) const;

  const Wishes& wishes_;
  Settings& settings_;
  Site site_;
  std::string sites_transports_;
  std::string sites_devices_;
  std::optional<LibraryStart> loading_;
  std::optional<LibraryStart> opening_;
};

}  // namespace weft::ucx
