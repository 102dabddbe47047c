// Starting UCX.
#include "worker.hpp"

#include <unistd.h>
#include <weft/services/peers.h>

#include <algorithm>
#include <csignal>
#include <string_view>
#include <utility>
#include <weft/plugin.hpp>

namespace weft::ucx {
namespace {

/// The program's environment, with `variables` in place of those of the same names.
std::vector<char*> environment_with(const std::vector<std::string>& variables) {
  std::vector<char*> entries;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::string_view name = text.substr(0, text.find('=') + 1);
    if (std::none_of(variables.begin(), variables.end(),
                     [&](const std::string& ours) { return ours.starts_with(name); })) {
      entries.push_back(*entry);
    }
  }
  for (const std::string& variable : variables) {
    entries.push_back(const_cast<char*>(variable.c_str()));
  }
  entries.push_back(nullptr);
  return entries;
}

/// While it lives, the process has another environment and this thread blocks all signals. UCX
/// reads some settings only from the environment, and its thread inherits the signal mask.
/// Swapping the whole array, unlike setenv, leaves the program's own untouched.
class StartingConditions {
 public:
  explicit StartingConditions(char** environment)
      : programs_environment_(std::exchange(environ, environment)) {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &programs_mask_);
  }
  StartingConditions(const StartingConditions&) = delete;
  StartingConditions& operator=(const StartingConditions&) = delete;
  ~StartingConditions() {
    environ = programs_environment_;
    pthread_sigmask(SIG_SETMASK, &programs_mask_, nullptr);
  }

 private:
  char** programs_environment_;
  sigset_t programs_mask_{};
};

}  // namespace

Worker::Worker(const Settings& settings, ucp_am_recv_callback_t on_message, void* receiver)
    : environment_(environment_with(settings.variables)) {
  const StartingConditions conditions(environment_.data());
  load_library(settings.library_folder);
  create_context(settings);
  create_worker();

  const ucp_am_handler_param_t handler{
      .field_mask = UCP_AM_HANDLER_PARAM_FIELD_ID | UCP_AM_HANDLER_PARAM_FIELD_FLAGS |
                    UCP_AM_HANDLER_PARAM_FIELD_CB | UCP_AM_HANDLER_PARAM_FIELD_ARG,
      .id = message_id,
      .flags = UCP_AM_FLAG_WHOLE_MSG,
      .cb = on_message,
      .arg = receiver};
  require(ucp.worker_set_am_recv_handler(handle(), &handler), "accept messages");
}

void Worker::create_context(const Settings& settings) {
  ucp_config_t* config = nullptr;
  require(ucp.config_read(nullptr, nullptr, &config), "read its UCX_ variables");
  const ucp_params_t wanted{
      .field_mask = UCP_PARAM_FIELD_FEATURES | UCP_PARAM_FIELD_ESTIMATED_NUM_EPS,
      .features = UCP_FEATURE_AM | UCP_FEATURE_WAKEUP | UCP_FEATURE_RMA | UCP_FEATURE_AMO32 |
                  UCP_FEATURE_AMO64,
      .estimated_num_eps = static_cast<std::size_t>(host->peers->job()->ranks)};
  ucp_context_h context = nullptr;
  const ucs_status_t status =
      ucp.init_version(UCP_API_MAJOR, UCP_API_MINOR, &wanted, config, &context);
  ucp.config_release(config);
  if (status != UCS_OK) {
    fail(WEFT_ERR_OTHER,
         "UCX could not start with transports '{}' and devices '{}': {}; 'ucx_info -d' lists what "
         "this machine has",
         settings.transports, settings.devices, ucp.status_string(status));
  }
  context_.reset(context);
}

void Worker::create_worker() {
  // The core lets in one thread at a time, but not always the same one.
  const ucp_worker_params_t wanted{.field_mask = UCP_WORKER_PARAM_FIELD_THREAD_MODE,
                                   .thread_mode = UCS_THREAD_MODE_SERIALIZED};
  ucp_worker_h worker = nullptr;
  require(ucp.worker_create(context(), &wanted, &worker),
          "open its devices (check 'ulimit -l' and 'ulimit -n')");
  worker_.reset(worker);
  require(ucp.worker_get_efd(worker, &descriptor_), "give a descriptor to sleep on");

  ucp_address_t* address = nullptr;
  std::size_t size = 0;
  require(ucp.worker_get_address(worker, &address, &size), "tell its address");
  const auto* const bytes = reinterpret_cast<const std::byte*>(address);
  address_.assign(bytes, bytes + size);
  ucp.worker_release_address(worker, address);
}

}  // namespace weft::ucx
