// A stand-in for Lustre, as its lustre_user.h describes it. It shows what io_posix asks of Lustre
// and makes of the answers. No test runs the real thing.
#pragma once

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/vfs.h>

#include <cerrno>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

#include "system_calls.hpp"

namespace weft::test {

struct Stripes {
  bool operator==(const Stripes&) const = default;

  std::uint32_t size = 1 << 20;
  std::uint16_t count = 1;
};

template <class Number>
void store_at(std::string& bytes, std::size_t offset, Number number) {
  std::memcpy(&bytes[offset], &number, sizeof number);
}

/// The attribute of a file with one layout. A record for each target follows its first 32 bytes.
inline std::string plain_layout(Stripes stripes) {
  std::string bytes(32 + 24 * (stripes.count == UINT16_MAX ? 0 : stripes.count), '\0');
  store_at<std::uint32_t>(bytes, 0, 0x0BD10BD0);
  store_at(bytes, 24, stripes.size);
  store_at(bytes, 28, stripes.count);
  return bytes;
}

/// That of a file whose stripes change along it.
inline std::string composite_layout(const std::vector<Stripes>& parts) {
  std::string bytes(32 + 48 * parts.size(), '\0');
  store_at<std::uint32_t>(bytes, 0, 0x0BD60BD0);
  store_at<std::uint16_t>(bytes, 14, parts.size());
  for (std::size_t index = 0; index < parts.size(); ++index) {
    store_at<std::uint32_t>(bytes, 32 + 48 * index + 24, bytes.size());
    bytes += plain_layout(parts[index]);
  }
  return bytes;
}

/// It knows one layout, which a file can change only if it was opened without stripes.
class PretendLustre {
 public:
  Answer answer(const SystemCall& call) {
    const auto& arguments = call.arguments;
    if (call.name == "statfs" || call.name == "fstatfs") {
      const int result = call.name == "statfs"
                             ? statfs(reinterpret_cast<const char*>(arguments[0]), &system_)
                             : fstatfs(arguments[0], &system_);
      system_.f_type = 0x0BD00BD0;
      *reinterpret_cast<struct statfs*>(arguments[1]) = system_;
      return result;
    }
    if (call.name == "open") {
      delayed_ = (arguments[1] & (O_NOCTTY | O_ASYNC)) == (O_NOCTTY | O_ASYNC);
    } else if (call.name == "ioctl" && arguments[1] == _IOW('f', 154, long)) {
      return set_stripes(reinterpret_cast<const char*>(arguments[2]));
    } else if (call.name == "fgetxattr" &&
               std::string_view(reinterpret_cast<const char*>(arguments[1])) == "lustre.lov") {
      return static_cast<long>(layout.copy(reinterpret_cast<char*>(arguments[2]), arguments[3]));
    }
    return std::nullopt;
  }

  std::string layout = plain_layout({});
  bool refuses = false;
  int requests = 0;

 private:
  Answer set_stripes(const char* request) {
    ++requests;
    Stripes wanted;
    std::memcpy(&wanted.size, request + 24, sizeof wanted.size);
    std::memcpy(&wanted.count, request + 28, sizeof wanted.count);
    if (refuses || !delayed_ || std::memcmp(request, "\xD0\x0B\xD1\x0B", 4) != 0 ||
        std::memcmp(request + 30, "\xFF\xFF", 2) != 0 || wanted.size % 65536 != 0) {
      return refusal(delayed_ ? EINVAL : EEXIST);
    }
    constexpr std::uint16_t all_targets = 5;
    wanted.count = wanted.count == UINT16_MAX ? all_targets : wanted.count;
    layout = plain_layout({wanted.size != 0 ? wanted.size : Stripes().size,
                           wanted.count != 0 ? wanted.count : Stripes().count});
    return 0;
  }

  struct statfs system_ {};
  bool delayed_ = false;
};

}  // namespace weft::test
