// Offering a file to each io in order of priority, and standing in for the entries that one lacks.
#include "mpi/file/components.hpp"

#include <algorithm>
#include <filesystem>
#include <weft/plugin.hpp>

#include "mca/answers.hpp"
#include "mca/framework.hpp"
#include "mca/report.hpp"
#include "mpi/collective/common_candidates.hpp"

struct weft_io_file {};

namespace weft {
namespace {

/// While it lives, `weft_file_services.hints` answers with these on this thread.
class LentHints {
 public:
  explicit LentHints(Hints& hints) : before_(std::exchange(current_, &hints)) {}
  LentHints(const LentHints&) = delete;
  ~LentHints() { current_ = before_; }

  static Hints* current() { return current_; }

 private:
  static inline constinit thread_local Hints* current_ = nullptr;
  Hints* before_;
};

std::filesystem::path working_folder() {
  std::error_code ignored;
  return std::filesystem::current_path(ignored);
}

/// A file, and the io that has opened it.
struct ServedFile : weft_io_file {
  ServedFile() = default;
  ServedFile(const ServedFile&) = delete;
  ~ServedFile() {
    if (guardian) {
      communicator->health.lose_guardian();
    }
  }

  static ServedFile& of(weft_io_file* plain) { return *static_cast<ServedFile*>(plain); }

  /// What `path` meant when the file was opened. One such as "ufs:/data" is absolute too.
  std::string lasting_path() const {
    const bool still_good = folder == working_folder() || path.find(":/") != std::string::npos;
    return still_good ? path : (folder / path).string();
  }

  /// That of the io which has handed the file on, if any. The two share their fate.
  Ref<Communicator> guardian;
  Ref<Communicator> communicator;
  std::string path;
  std::filesystem::path folder = working_folder();
  weft_io io{};
  weft_io_file* state = nullptr;
};

/// The candidate whose table a component has passed as its own.
const Candidate& owner_of(const weft_io* table) {
  const std::span<Candidate> all = candidates("io");
  const auto found = std::ranges::find_if(
      all, [&](const Candidate& candidate) { return candidate.descriptor->table == table; });
  if (found == all.end()) {
    fail(MPI_ERR_ARG, "an io hands a file on, but passes a table that is not its descriptor's");
  }
  return *found;
}

/// Offers something to each io that all ranks have, until one does not decline. With `above`, only
/// to those that follow it.
template <class Offer>
const Candidate& offer_to_each_io(Communicator* ranks, const Candidate* above, Hints& hints,
                                  Offer offer) {
  CommonCandidates common(ranks, "io", above);
  const LentHints lent(hints);
  std::string reasons;
  while (const Candidate* candidate = common.next()) {
    Ref<Info> taken_before = Info::copy_of(hints.taken.get());
    const weft_status status = offer(candidate->table<weft_io>());
    if (status == WEFT_OK) {
      return *candidate;
    }
    hints.taken = std::move(taken_before);
    check(status);
    reasons += fmt::format("{} declined: {}; ", candidate->name, host->report->reason());
  }
  fail(MPI_ERR_UNSUPPORTED_OPERATION, "this call needs a component of the io framework{}: {}{}{}",
       above != nullptr ? " with a lower priority than " + above->name : "", reasons,
       refusals("io"), common.passed_over());
}

/// With `above`, the communicator is that io's.
weft_io_file* open_below(const Candidate* above, Ref<Communicator> communicator, const char* path,
                         int mode, Hints& hints) {
  auto file = std::make_unique<ServedFile>();
  file->communicator = above != nullptr ? communicator->private_duplicate() : communicator;
  if (above != nullptr) {
    file->communicator->health.share_fate_of(&communicator->health);
    file->guardian = std::move(communicator);
  }
  file->path = path;
  const Candidate& chosen =
      offer_to_each_io(file->communicator.get(), above, hints, [&](const weft_io& io) {
        file->io = io;
        return relay_entry<WEFT_DECLINED>(
            io.open, file->communicator.get(), path,
            io.close_and_remove != nullptr ? mode : mode & ~WEFT_IO_TEMPORARY, &file->state);
      });
  if (file->communicator->rank() == 0 && explaining()) {
    explain(fmt::format("io {} (priority {}) serves '{}'{}", chosen.name, chosen.priority, path,
                        above != nullptr ? " for " + above->name : ""));
  }
  return file.release();
}

void remove_below(const Candidate* above, const char* path, Hints& hints) {
  offer_to_each_io(nullptr, above, hints,
                   [&](const weft_io& io) { return relay_entry<WEFT_DECLINED>(io.remove, path); });
}

/// Runs the body of a service with the hints of the entry that has called it, if that has any.
template <class Body>
weft_status with_lent_hints(Body body) {
  return guarded([&] {
    Hints none(nullptr);
    body(LentHints::current() != nullptr ? *LentHints::current() : none);
  });
}

template <auto entry, class... Arguments>
weft_status pass_on(weft_io_file* plain, Arguments... arguments) {
  const ServedFile& file = ServedFile::of(plain);
  if constexpr ((std::is_same_v<Arguments, weft_completion*> || ...)) {
    return relay_entry<WEFT_PENDING, WEFT_DECLINED>(file.io.*entry, file.state, arguments...);
  } else {
    return relay_entry(file.io.*entry, file.state, arguments...);
  }
}

template <auto entry, weft_status without_it, class... Arguments>
weft_status pass_on_if_offered(weft_io_file* plain, Arguments... arguments) {
  return ServedFile::of(plain).io.*entry != nullptr ? pass_on<entry>(plain, arguments...)
                                                    : without_it;
}

weft_status close_served(weft_io_file* plain) {
  const std::unique_ptr<ServedFile> file(&ServedFile::of(plain));
  return relay_entry(file->io.close, file->state);
}

weft_status close_and_remove_served(weft_io_file* plain) {
  const std::unique_ptr<ServedFile> file(&ServedFile::of(plain));
  if (file->io.close_and_remove != nullptr) {
    return relay_entry(file->io.close_and_remove, file->state);
  }
  return guarded([&] {
    call_entry(file->io.close, file->state);
    Hints none(nullptr);
    const LentHints lent(none);
    call_entry<WEFT_DECLINED>(file->io.remove, file->lasting_path().c_str());
  });
}

}  // namespace

weft_io_file* open_with_io(Ref<Communicator> communicator, const char* path, int mode,
                           Hints& hints) {
  return open_below(nullptr, std::move(communicator), path, mode, hints);
}

void remove_with_io(const char* path, Hints& hints) {
  remove_below(nullptr, path, hints);
}

const void* any_entry_of(weft_io_file* file) {
  return address_of(ServedFile::of(file).io.open);
}

std::string lasting_path_of(weft_io_file* file) {
  return ServedFile::of(file).lasting_path();
}

const weft_io any_io{
    .size = sizeof(weft_io),
    .close = close_served,
    .read = pass_on<&weft_io::read>,
    .write = pass_on<&weft_io::write>,
    .sync = pass_on<&weft_io::sync>,
    .get_size = pass_on<&weft_io::get_size>,
    .set_size = pass_on<&weft_io::set_size>,
    .reserve = pass_on<&weft_io::reserve>,
    .close_and_remove = close_and_remove_served,
    .set_hints = pass_on_if_offered<&weft_io::set_hints, WEFT_OK>,
    .start_read = pass_on_if_offered<&weft_io::start_read, WEFT_DECLINED>,
    .start_write = pass_on_if_offered<&weft_io::start_write, WEFT_DECLINED>,
    .allow_streams = [](weft_io_file* plain) -> weft_status {
      const ServedFile& file = ServedFile::of(plain);
      return file.io.allow_streams != nullptr
                 ? relay_entry<WEFT_DECLINED>(file.io.allow_streams, file.state)
                 : WEFT_DECLINED;
    },
};

const weft_file_services file_services{
    .size = sizeof(weft_file_services),
    .hints = []() -> weft_hints* { return LentHints::current(); },
    .open_next =
        [](const weft_io* own, weft_communicator* communicator, const char* path, int mode,
           weft_io_file** file) {
          return with_lent_hints([&](Hints& hints) {
            *file = open_below(&owner_of(own), &Communicator::of(communicator), path, mode, hints);
          });
        },
    .remove_next =
        [](const weft_io* own, const char* path) {
          return with_lent_hints([&](Hints& hints) { remove_below(&owner_of(own), path, hints); });
        },
    .next = &any_io,
};

}  // namespace weft
