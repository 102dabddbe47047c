// System calls made directly, and the arrays that Linux gives to a new process.
#include "redirect/process.hpp"

#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>

namespace weft::redirect {
namespace {

char** start_variables = nullptr;
std::size_t start_loader = 0;
const char* start_file = "";  ///< As it was given to execve, or to a loader that is a command.

constexpr const char* own_file = "/proc/self/exe";
/// Linux allows no more than this for the arguments and variables, and their pointers.
constexpr std::size_t most_start_bytes = std::size_t{6} << 20;

/// glibc gives every constructor the arguments of main.
[[gnu::constructor]] void remember_start(int /*count*/, char** /*arguments*/, char** variables) {
  start_variables = variables;
  while (*variables != nullptr) {
    ++variables;
  }
  for (auto* fact = reinterpret_cast<ElfW(auxv_t)*>(variables + 1); fact->a_type != AT_NULL;
       ++fact) {
    start_loader = fact->a_type == AT_BASE ? fact->a_un.a_val : start_loader;
    start_file = fact->a_type == AT_EXECFN ? reinterpret_cast<char*>(fact->a_un.a_val) : start_file;
  }
}

/// Negative for a failure.
long call_linux(long number, const std::array<long, 6>& words) {
#ifdef __x86_64__
  // No intrinsic makes a system call, and libc's function would load a second libc.
  long result = number;
  asm volatile("mov %4, %%r10; mov %5, %%r8; mov %6, %%r9; syscall"
               : "+a"(result)
               : "D"(words[0]), "S"(words[1]), "d"(words[2]), "r"(words[3]), "r"(words[4]),
                 "r"(words[5])
               : "rcx", "r8", "r9", "r10", "r11", "memory");
  return result;
#else
  return syscall(number, words[0], words[1], words[2], words[3], words[4], words[5]);
#endif
}

long word(const void* pointer) {
  return reinterpret_cast<long>(pointer);
}

std::size_t length_of(Pieces pieces) {
  std::size_t length = 0;
  for (const std::string_view piece : pieces) {
    length += piece.size();
  }
  return length;
}

/// Copies forwards, so text may move towards its own start. Returns the place of the final null.
char* write_pieces(char* to, Pieces pieces) {
  for (const std::string_view piece : pieces) {
    for (const char letter : piece) {
      *to++ = letter;
    }
  }
  *to = '\0';
  return to;
}

std::string_view name_of(const char* assignment) {
  std::size_t length = 0;
  while (assignment[length] != '\0' && assignment[length] != '=') {
    ++length;
  }
  return {assignment, length};
}

/// As much of its beginning as fits.
std::string_view read_file(const char* file, char* to, std::size_t room) {
  const long descriptor = call_linux(SYS_openat, {AT_FDCWD, word(file), O_RDONLY | O_CLOEXEC});
  if (descriptor < 0) {
    return "";
  }
  const long length = call_linux(SYS_read, {descriptor, word(to), static_cast<long>(room)});
  call_linux(SYS_close, {descriptor});
  return {to, length > 0 ? static_cast<std::size_t>(length) : 0};
}

/// Linux names a process after the path that it is started by, so the first one is tried first.
void run_again(char** arguments, char** variables) {
  static constinit Path file;
  if (std::array<char, 2> mark{}; read_file(start_file, mark.data(), mark.size()) == "#!") {
    // Linux has put the interpreter's words in front, and will again.
    for (char** own = arguments + 1; *own != nullptr; ++own) {
      if (std::string_view(*own) == start_file) {
        call_linux(SYS_execve, {word(start_file), word(own), word(variables)});
        break;
      }
    }
  }
  for (const char* path : {start_file, program_file().c_str(), own_file}) {
    if (file.resolve(path).view() == program_file().view()) {
      call_linux(SYS_execve, {word(path), word(arguments), word(variables)});
    }
  }
}

}  // namespace

Path& Path::assign(Pieces pieces) {
  const bool fits = length_of(pieces) < text_.size();
  length_ = write_pieces(text_.data(), fits ? pieces : Pieces()) - text_.data();
  return *this;
}

Path& Path::read_link(const char* link) {
  const long length = call_linux(SYS_readlinkat, {AT_FDCWD, word(link), word(c_str()), PATH_MAX});
  length_ = length > 0 && length < PATH_MAX ? length : 0;
  text_[length_] = '\0';
  return *this;
}

Path& Path::resolve(const char* file) {
  const long descriptor = call_linux(SYS_openat, {AT_FDCWD, word(file), O_PATH | O_CLOEXEC});
  if (descriptor < 0) {
    return assign({});
  }
  std::array<char, 48> link{};
  write_pieces(link.data(), {"/proc/self/fd/", decimal(descriptor)});
  read_link(link.data());
  call_linux(SYS_close, {descriptor});
  return length_ != 0 ? *this : assign({file});
}

bool Path::exists() const {
  return call_linux(SYS_faccessat, {AT_FDCWD, word(c_str()), F_OK}) == 0;
}

std::string_view decimal(std::size_t number) {
  static std::array<char, 20> digits;
  std::size_t first = digits.size();
  do {
    digits[--first] = static_cast<char>('0' + number % 10);
    number /= 10;
  } while (number != 0);
  return {&digits[first], digits.size() - first};
}

std::string_view folder_of(std::string_view path) {
  const std::size_t slash = path.rfind('/');
  return slash != std::string_view::npos ? std::string_view(path.data(), slash) : ".";
}

std::string_view take_item(std::string_view& list) {
  const std::size_t colon = list.find(':');
  const std::string_view item(list.data(), colon < list.size() ? colon : list.size());
  list.remove_prefix(colon < list.size() ? colon + 1 : list.size());
  return item;
}

const Path& program_file() {
  static constinit Path file;
  return file.view().empty() ? file.read_link(own_file) : file;
}

bool is_mapped(const void* page) {
  return call_linux(SYS_msync, {word(page), 1, MS_ASYNC}) == 0;
}

std::size_t loader_address() {
  return start_loader;
}

char* variable(std::string_view name) {
  for (char** entry = start_variables; *entry != nullptr; ++entry) {
    if (**entry == name.front() && name_of(*entry) == name && (*entry)[name.size()] == '=') {
      return *entry + name.size() + 1;
    }
  }
  return nullptr;
}

std::string_view text_of(std::string_view name) {
  const char* value = variable(name);
  return value != nullptr ? value : "";
}

void remove_variables(bool (*unwanted)(std::string_view name)) {
  char** kept = start_variables;
  for (char** entry = start_variables; *entry != nullptr; ++entry) {
    if (!unwanted(name_of(*entry))) {
      *kept++ = *entry;
    }
  }
  *kept = nullptr;
}

void remove_items(std::string_view name, std::string_view ending) {
  char* const value = variable(name);
  if (value == nullptr) {
    return;
  }
  char* end = value;
  for (std::string_view list = value; !list.empty();) {
    if (const std::string_view item = take_item(list); !item.ends_with(ending)) {
      end = write_pieces(end, {end != value ? ":" : "", item});
    }
  }
  *end = '\0';
}

void restart_with(std::initializer_list<Pieces> assignments) {
  // valgrind would be left behind.
  if (holds(text_of("LD_PRELOAD"), "vgpreload")) {
    return;
  }
  std::size_t size = 2 * most_start_bytes;
  for (const Pieces assignment : assignments) {
    size += length_of(assignment) + 1;
  }
  const long memory = call_linux(SYS_mmap, {0, static_cast<long>(size), PROT_READ | PROT_WRITE,
                                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1});
  if (memory < 0) {
    return;
  }
  auto** const arguments = reinterpret_cast<char**>(memory);
  char* text = reinterpret_cast<char*>(memory) + most_start_bytes;

  // A loader that was run as a command has dropped its own words from main's.
  char* const end = text + read_file("/proc/self/cmdline", text, most_start_bytes).size();
  char** next = arguments;
  for (; text < end; text += std::string_view(text).size() + 1) {
    *next++ = text;
  }

  char** const variables = ++next;
  for (const Pieces assignment : assignments) {
    if (length_of(assignment) != 0) {
      *next++ = text;
      text = write_pieces(text, assignment) + 1;
    }
  }
  char** const kept = next;
  for (char** entry = start_variables; *entry != nullptr; ++entry) {
    if (std::none_of(variables, kept, [&](char* set) { return name_of(set) == name_of(*entry); })) {
      *next++ = *entry;
    }
  }
  if (*arguments != nullptr) {
    run_again(arguments, variables);
  }
  call_linux(SYS_munmap, {memory, static_cast<long>(size)});
}

}  // namespace weft::redirect
