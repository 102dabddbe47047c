// The tags that spawns are waiting for.
#include "runtime/launcher/job_tag.hpp"

#include <chrono>
#include <condition_variable>
#include <map>
#include <mutex>
#include <weft/naming.hpp>

#include "support/immortal.hpp"

namespace weft::launcher {
namespace {

constexpr std::chrono::seconds patience_for_process_set{3};

struct OpenTags {
  std::mutex mutex;
  std::condition_variable changed;
  std::map<std::string, std::optional<std::string>> jobs;
  /// PRRTE announces none before 3.0.12. A later one has announced any job that it answers for
  /// again.
  bool any_was_announced = false;
};
Immortal<OpenTags> open_tags;

}  // namespace

JobTag::JobTag() : name_("weft.spawn." + random_token()) {
  const std::lock_guard lock(open_tags->mutex);
  open_tags->jobs.try_emplace(name_);
}

JobTag::~JobTag() {
  const std::lock_guard lock(open_tags->mutex);
  open_tags->jobs.erase(name_);
}

std::optional<std::string> JobTag::await_job() const {
  std::unique_lock lock(open_tags->mutex);
  const std::optional<std::string>& found = open_tags->jobs.at(name_);
  open_tags->changed.wait_for(lock, patience_for_process_set,
                              [&] { return found || !open_tags->any_was_announced; });
  return found;
}

void JobTag::note_set(std::span<const pmix_info_t> details) {
  const pmix_value_t* name = value_in(details, PMIX_PSET_NAME, PMIX_STRING);
  const pmix_value_t* members = value_in(details, PMIX_PSET_MEMBERS, PMIX_DATA_ARRAY);
  if (name == nullptr || members == nullptr || members->data.darray->type != PMIX_PROC ||
      members->data.darray->size == 0) {
    return;
  }
  const std::lock_guard lock(open_tags->mutex);
  open_tags->any_was_announced = true;
  if (const auto tag = open_tags->jobs.find(name->data.string); tag != open_tags->jobs.end()) {
    tag->second = static_cast<const pmix_proc_t*>(members->data.darray->array)->nspace;
    open_tags->changed.notify_all();
  }
}

}  // namespace weft::launcher
