// The test program defines these functions of the C library, so the component's calls come here.
#include "system_calls.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdarg>
#include <string_view>
#include <utility>

namespace weft::test {
namespace {

constinit std::atomic<Watch*> current_watch = nullptr;

bool is_in_io_posix(const void* code) {
  Dl_info place{};
  return dladdr(code, &place) != 0 && std::string_view(place.dli_fname).ends_with("io_posix.so");
}

template <auto function, class... Arguments>
long pass_on(const char* name, const void* caller, Arguments... arguments) {
  static const auto next = reinterpret_cast<decltype(function)>(dlsym(RTLD_NEXT, name));
  Watch* watch = current_watch.load();
  if (watch != nullptr && is_in_io_posix(caller)) {
    if (const Answer answer = watch->show({name, {(std::intptr_t)arguments...}})) {
      return *answer;
    }
  }
  return next(arguments...);
}

}  // namespace

Answer refusal(int error) {
  errno = error;
  return -1;
}

Watch::Watch(Watcher watcher) : watcher_(std::move(watcher)) {
  current_watch = this;
}

Watch::~Watch() {
  current_watch = nullptr;
}

Answer Watch::show(const SystemCall& call) {
  {
    const std::lock_guard lock(mutex_);
    names_.push_back(call.name);
  }
  return watcher_ ? watcher_(call) : std::nullopt;
}

std::vector<std::string> Watch::take_names() {
  const std::lock_guard lock(mutex_);
  return std::exchange(names_, {});
}

}  // namespace weft::test

#define PASS_ON(function, ...) \
  weft::test::pass_on<function>(#function, __builtin_return_address(0), __VA_ARGS__)

#define WATCHED extern "C" [[gnu::visibility("default")]]

WATCHED int open(const char* path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  const mode_t mode =
      (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;
  va_end(rest);
  return PASS_ON(open, path, flags, mode);
}

WATCHED int fcntl(int descriptor, int command, ...) {
  va_list rest;
  va_start(rest, command);
  void* argument = va_arg(rest, void*);
  va_end(rest);
  return PASS_ON(fcntl, descriptor, command, argument);
}

WATCHED int ioctl(int descriptor, unsigned long request, ...) noexcept {
  va_list rest;
  va_start(rest, request);
  void* argument = va_arg(rest, void*);
  va_end(rest);
  return PASS_ON(ioctl, descriptor, request, argument);
}

WATCHED ssize_t fgetxattr(int descriptor, const char* name, void* value, size_t size) noexcept {
  return PASS_ON(fgetxattr, descriptor, name, value, size);
}

WATCHED int close(int descriptor) {
  return PASS_ON(close, descriptor);
}

WATCHED ssize_t pread(int descriptor, void* data, size_t size, off_t offset) {
  return PASS_ON(pread, descriptor, data, size, offset);
}

WATCHED ssize_t pwrite(int descriptor, const void* data, size_t size, off_t offset) {
  return PASS_ON(pwrite, descriptor, data, size, offset);
}

WATCHED int fdatasync(int descriptor) {
  return PASS_ON(fdatasync, descriptor);
}

WATCHED off_t lseek(int descriptor, off_t offset, int whence) noexcept {
  return PASS_ON(lseek, descriptor, offset, whence);
}

WATCHED int ftruncate(int descriptor, off_t size) noexcept {
  return PASS_ON(ftruncate, descriptor, size);
}

WATCHED int fallocate(int descriptor, int mode, off_t offset, off_t size) {
  return PASS_ON(fallocate, descriptor, mode, offset, size);
}

WATCHED int fstat(int descriptor, struct stat* facts) noexcept {
  return PASS_ON(fstat, descriptor, facts);
}

WATCHED int fstatat(int folder, const char* path, struct stat* facts, int flags) noexcept {
  return PASS_ON(fstatat, folder, path, facts, flags);
}

WATCHED int statx(int folder, const char* path, int flags, unsigned wanted,
                  struct statx* facts) noexcept {
  return PASS_ON(statx, folder, path, flags, wanted, facts);
}

WATCHED int statfs(const char* path, struct statfs* facts) noexcept {
  return PASS_ON(statfs, path, facts);
}

WATCHED int fstatfs(int descriptor, struct statfs* facts) noexcept {
  return PASS_ON(fstatfs, descriptor, facts);
}

WATCHED int linkat(int old_folder, const char* old_path, int folder, const char* path,
                   int flags) noexcept {
  return PASS_ON(linkat, old_folder, old_path, folder, path, flags);
}

WATCHED int unlink(const char* path) noexcept {
  return PASS_ON(unlink, path);
}

WATCHED int unlinkat(int folder, const char* path, int flags) noexcept {
  return PASS_ON(unlinkat, folder, path, flags);
}
