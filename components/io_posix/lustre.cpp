// The numbers and layouts here are those of Lustre's lustre_user.h, which few machines have.
#include "lustre.hpp"

#include <sys/ioctl.h>
#include <sys/xattr.h>

#include <algorithm>
#include <cstring>
#include <span>
#include <vector>

namespace weft::posix {
namespace {

constexpr std::uint32_t plain_magic = 0x0BD10BD0;
constexpr std::uint32_t pooled_magic = 0x0BD30BD0;
constexpr std::uint32_t composite_magic = 0x0BD60BD0;

/// The start of `lov_user_md`, with or without a pool.
struct PlainLayout {
  std::uint32_t magic;
  std::uint32_t pattern;
  std::uint64_t object[2];
  std::uint32_t stripe_size;
  std::uint16_t stripe_count;
  std::uint16_t first_target;
};

/// `lov_comp_md_v1`, which its parts follow.
struct CompositeLayout {
  std::uint32_t magic;
  std::uint16_t unused[5];
  std::uint16_t part_count;
  std::uint64_t more_unused[2];
};

/// `lov_comp_md_entry_v1`.
struct LayoutPart {
  std::uint32_t unused[6];
  std::uint32_t offset;  ///< Of its plain layout, within the composite one.
  std::uint32_t more_unused[5];
};

static_assert(sizeof(PlainLayout) == 32 && sizeof(CompositeLayout) == 32 &&
              sizeof(LayoutPart) == 48);

/// All zero if it does not lie within the attribute.
template <class Record>
Record record_at(std::span<const std::byte> attribute, std::size_t offset) {
  Record record{};
  if (offset + sizeof record <= attribute.size()) {
    std::memcpy(&record, &attribute[offset], sizeof record);
  }
  return record;
}

}  // namespace

void set_stripes(int descriptor, std::int64_t size, std::int64_t count) {
  constexpr std::uint16_t any_target = UINT16_MAX;
  PlainLayout layout{.magic = plain_magic,
                     .stripe_size = static_cast<std::uint32_t>(size),
                     .stripe_count = static_cast<std::uint16_t>(count),
                     .first_target = any_target};
  ioctl(descriptor, _IOW('f', 154, long), &layout);
}

std::optional<Storage> stripes_of(int descriptor) {
  constexpr std::size_t longest_attribute = 64 << 10;
  std::vector<std::byte> attribute(longest_attribute);
  attribute.resize(std::max<ssize_t>(
      fgetxattr(descriptor, "lustre.lov", attribute.data(), attribute.size()), 0));
  std::size_t offset = 0;
  if (const auto whole = record_at<CompositeLayout>(attribute, 0);
      whole.magic == composite_magic && whole.part_count > 0) {
    const std::size_t last = sizeof whole + (whole.part_count - 1U) * sizeof(LayoutPart);
    offset = record_at<LayoutPart>(attribute, last).offset;
  }
  const auto layout = record_at<PlainLayout>(attribute, offset);
  if ((layout.magic != plain_magic && layout.magic != pooled_magic) || layout.stripe_size == 0) {
    return std::nullopt;
  }
  // A part that no write has reached may still say "all targets", or "the default".
  return Storage{.unit = layout.stripe_size,
                 .targets = is_stripe_count(layout.stripe_count) ? layout.stripe_count : 0,
                 .striped = 1};
}

}  // namespace weft::posix
