// libdw follows the tables that compilers leave for exceptions, so no frame pointer is needed.
#include "stacks/unwinding.hpp"

#include <elfutils/libdwfl.h>
#include <fmt/core.h>

#include <array>
#include <cstring>
#include <filesystem>

namespace weft::ps {
namespace {

constexpr std::size_t most_calls = 2000;
constexpr std::string_view deleted_mark = " (deleted)";

/// The process may be in a container, and its program may have been rebuilt since it started.
std::string path_to(const std::string& module, pid_t viewer) {
  namespace files = std::filesystem;
  std::error_code ignored;
  if (module.ends_with(deleted_mark)) {
    const std::string program = fmt::format("/proc/{}/exe", viewer);
    return files::read_symlink(program, ignored) == module ? program : "";
  }
  if (!module.starts_with('/')) {
    return "";
  }
  const std::string inside = fmt::format("/proc/{}/root{}", viewer, module);
  const std::string& path =
      files::exists(inside, ignored) && !files::equivalent(inside, module, ignored) ? inside
                                                                                    : module;
  return files::is_regular_file(path, ignored) ? path : "";
}

Unwinder::Subject& subject_in(void* argument) {
  return *static_cast<Unwinder::Subject*>(argument);
}

/// With no file, libdw reads the image from the process's memory.
int find_file(Dwfl_Module* module, void** subject, const char* name, Dwarf_Addr base, char** file,
              Elf** image) {
  const std::string path = path_to(name, subject_in(*subject).process.viewer());
  if (path.empty()) {
    return dwfl_linux_proc_find_elf(module, subject, name, base, file, image);
  }
  *file = strdup(path.c_str());
  return open(path.c_str(), O_RDONLY);
}

constexpr Dwfl_Callbacks module_callbacks{.find_elf = find_file,
                                          .find_debuginfo = [](auto...) { return -1; }};

bool read_word(Dwfl* /*session*/, Dwarf_Addr address, Dwarf_Word* word, void* argument) {
  const auto& [process, thread] = subject_in(argument);
  if (const std::uint64_t at = address - thread->start;
      at < thread->stack.size() && at + sizeof *word <= thread->stack.size()) {
    std::memcpy(word, &thread->stack[at], sizeof *word);
    return true;
  }
  return pread(process.memory.get(), word, sizeof *word, static_cast<off_t>(address)) ==
         sizeof *word;
}

bool give_registers(Dwfl_Thread* thread, void* argument) {
  const std::optional<Registers>& registers = subject_in(argument).thread->registers;
  if (!registers) {
    return false;
  }
  dwfl_thread_state_register_pc(thread, registers->program_counter);
  return registers->all.empty()
             ? dwfl_thread_state_registers(thread, stack_pointer_number(), 1,
                                           &registers->stack_pointer)
             : dwfl_thread_state_registers(thread, 0, registers->all.size(), registers->all.data());
}

bool give_thread(Dwfl* /*session*/, pid_t /*thread*/, void* argument, void** thread_argument) {
  *thread_argument = argument;
  return true;
}

constexpr Dwfl_Thread_Callbacks thread_callbacks{.next_thread = [](auto...) { return 0; },
                                                 .get_thread = give_thread,
                                                 .memory_read = read_word,
                                                 .set_initial_registers = give_registers};

int note_call(Dwfl_Frame* frame, void* argument) {
  auto& addresses = *static_cast<std::vector<Dwarf_Addr>*>(argument);
  Dwarf_Addr address = 0;
  bool is_running = false;
  if (!dwfl_frame_pc(frame, &address, &is_running)) {
    return DWARF_CB_ABORT;
  }
  addresses.push_back(is_running ? address : address - 1);
  return addresses.size() < most_calls ? DWARF_CB_OK : DWARF_CB_ABORT;
}

/// libdw also stops without complaint for want of a register. At the true start of a thread the
/// tables say that there is no return address.
bool starts_thread(Dwfl_Module* module, Dwarf_Addr address) {
  Dwarf_Addr bias = 0;
  Dwarf_Frame* found = nullptr;
  if (module == nullptr) {
    return false;
  }
  Dwarf_CFI* tables = dwfl_module_eh_cfi(module, &bias);
  if (dwarf_cfi_addrframe(tables, address - bias, &found) != 0) {
    return false;
  }
  const std::unique_ptr<Dwarf_Frame, decltype(&std::free)> frame(found, std::free);
  std::array<Dwarf_Op, 3> room{};
  Dwarf_Op* steps = nullptr;
  std::size_t count = 0;
  return dwarf_frame_register(found, dwarf_frame_info(found, nullptr, nullptr, nullptr),
                              room.data(), &steps, &count) == 0 &&
         count == 0 && steps != nullptr;
}

}  // namespace

Unwinder::Unwinder(const ProcessCapture& process)
    : subject_{process}, session_(dwfl_begin(&module_callbacks), dwfl_end) {
  if (!session_ || dwfl_linux_proc_report(session_.get(), process.viewer()) != 0) {
    return;
  }
  dwfl_report_end(session_.get(), nullptr, nullptr);
  const auto hand_subject = [](Dwfl_Module*, void** own, const char*, Dwarf_Addr, void* subject) {
    *own = subject;
    return int{DWARF_CB_OK};
  };
  dwfl_getmodules(session_.get(), hand_subject, &subject_, 0);
  attached_ = dwfl_attach_state(session_.get(), nullptr, process.pid, &thread_callbacks, &subject_);
}

Unwound Unwinder::unwind(const ThreadCapture& thread) {
  subject_.thread = &thread;
  std::vector<Dwarf_Addr> addresses;
  if (attached_) {
    dwfl_getthread_frames(session_.get(), thread.thread, note_call, &addresses);
  }
  Unwound unwound;
  for (const Dwarf_Addr address : addresses) {
    Address& call = unwound.calls.emplace_back();
    Dwarf_Addr bias = 0;
    Dwfl_Module* module = dwfl_addrmodule(session_.get(), address);
    if (module != nullptr && dwfl_module_getelf(module, &bias) != nullptr) {
      const char* file = nullptr;
      const std::string name =
          dwfl_module_info(module, nullptr, nullptr, nullptr, nullptr, nullptr, &file, nullptr);
      call.module = name.starts_with("[vdso") ? "[vdso]" : name.substr(0, name.rfind(deleted_mark));
      call.path = file != nullptr ? file : "";
    }
    call.offset = address - bias;
  }
  unwound.whole =
      !addresses.empty() &&
      starts_thread(dwfl_addrmodule(session_.get(), addresses.back()), addresses.back());
  return unwound;
}

}  // namespace weft::ps
