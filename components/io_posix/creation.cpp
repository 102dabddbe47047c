// A new file's owner may read and write it until every rank has opened it, whatever the hint says.
#include "creation.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <charconv>
#include <string_view>
#include <weft/descriptor.hpp>
#include <weft/plugin.hpp>

#include "lustre.hpp"
#include "nfs.hpp"

namespace weft::posix {
namespace {

constexpr int owners_rights = S_IRUSR | S_IWUSR;

int permissions_in(const weft_hints* hints) {
  const char* given = host->hints->text(hints, "file_perm");
  const std::string_view text = given != nullptr ? given : "";
  unsigned bits = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), bits, 8);
  return error == std::errc() && end == text.end() && bits <= ACCESSPERMS ? static_cast<int>(bits)
                                                                          : -1;
}

std::int64_t number_in(const weft_hints* hints, const char* key, bool (*is_good)(std::int64_t)) {
  std::int64_t value = 0;
  return host->hints->integer(hints, key, &value) != 0 && is_good(value) ? value : 0;
}

}  // namespace

Creation::Creation(const weft_hints* hints)
    : permissions_(permissions_in(hints)),
      stripe_size_(number_in(hints, "striping_unit", is_stripe_size)),
      stripe_count_(number_in(hints, "striping_factor", is_stripe_count)) {}

bool Creation::make(const std::string& path) {
  const bool striping =
      (stripe_size_ != 0 || stripe_count_ != 0) && is_lustre(whereabouts_of(path).kind);
  if (!striping && permissions_ < 0) {
    return false;
  }
  const int flags = O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC | (striping ? delay_stripes : 0);
  const Descriptor made(TEMP_FAILURE_RETRY(
      open(path.c_str(), flags, permissions_ < 0 ? DEFFILEMODE : permissions_ | owners_rights)));
  if (made && striping) {
    set_stripes(made.get(), stripe_size_, stripe_count_);
  }
  made_ = static_cast<bool>(made);
  return made_;
}

std::int64_t Creation::settle_permissions(int descriptor) const {
  std::int64_t result = -1;
  if (made_ && permissions_ >= 0) {
    run_blocking([&] {
      // The mask of the process has been applied to the other bits.
      if (struct stat facts{}; fstat(descriptor, &facts) == 0) {
        const mode_t present = facts.st_mode & ACCESSPERMS;
        const mode_t wanted = present & (permissions_ | ~owners_rights);
        result = wanted == present || fchmod(descriptor, wanted) == 0 ? wanted : present;
      }
    });
  }
  return result;
}

}  // namespace weft::posix
