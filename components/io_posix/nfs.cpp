// The kind of a file system, and asking an NFS server about names.
#include "nfs.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <vector>

namespace weft::posix {
namespace {

/// The folders that lead to `path`, from the outermost on.
std::vector<std::string> folders_of(const std::string& path) {
  std::vector<std::string> folders;
  if (!path.starts_with('/')) {
    folders.emplace_back(".");
  }
  for (std::size_t end = path.find('/'); end != std::string::npos; end = path.find('/', end + 1)) {
    folders.push_back(path.substr(0, end + 1));
  }
  return folders;
}

}  // namespace

Whereabouts whereabouts_of(const std::string& path) {
  struct statfs system {};
  const bool exists = statfs(path.c_str(), &system) == 0;
  if (!exists) {
    std::vector<std::string> folders = folders_of(path);
    while (!folders.empty() && statfs(folders.back().c_str(), &system) != 0) {
      folders.pop_back();
    }
  }
  return {exists, system.f_type == NFS_SUPER_MAGIC, static_cast<std::uint32_t>(system.f_type)};
}

bool is_on_nfs(int descriptor) {
  struct statfs system {};
  return fstatfs(descriptor, &system) == 0 && system.f_type == NFS_SUPER_MAGIC;
}

void refresh_name(int start, const std::string& path) {
  // The client forgets the names in a folder once it learns that the folder has changed.
  for (const std::string& folder : folders_of(path)) {
    struct statx ignored {};
    statx(start, folder.c_str(), AT_STATX_FORCE_SYNC, STATX_MTIME, &ignored);
  }
  // Two changes within one tick of the server's clock look like none. But the client checks a known
  // name with the server before it makes a link there, and a link to a folder is always refused.
  [[maybe_unused]] const int refused = linkat(AT_FDCWD, "/", start, path.c_str(), 0);
}

}  // namespace weft::posix
