// Calls of Python's C interface, by their names.
#include "runtime/profile/python.hpp"

#include <dlfcn.h>

namespace weft {
namespace {

struct Interpreter {
  template <class Function>
  Function* find(const char* name) {
    void* found = dlsym(RTLD_DEFAULT, name);
    is_whole = is_whole && found != nullptr;
    return reinterpret_cast<Function*>(found);
  }

  bool is_whole = true;
  int (*is_running)() = find<int()>("Py_IsInitialized");
  int (*lock)() = find<int()>("PyGILState_Ensure");
  void (*unlock)(int) = find<void(int)>("PyGILState_Release");
  void* (*frame)() = find<void*()>("PyEval_GetFrame");
  void* (*code_of)(void*) = find<void*(void*)>("PyFrame_GetCode");
  int (*line_of)(void*) = find<int(void*)>("PyFrame_GetLineNumber");
  void* (*attribute)(void*,
                     const char*) = find<void*(void*, const char*)>("PyObject_GetAttrString");
  void* (*encoded)(void*) = find<void*(void*)>("PyUnicode_EncodeFSDefault");
  const char* (*bytes_of)(void*) = find<const char*(void*)>("PyBytes_AsString");
  void (*retain)(void*) = find<void(void*)>("Py_IncRef");
  void (*release)(void*) = find<void(void*)>("Py_DecRef");
  void* (*error)() = find<void*()>("PyErr_Occurred");
  void (*clear_error)() = find<void()>("PyErr_Clear");
};

const Interpreter& python() {
  static const Interpreter only;
  return only;
}

/// The text stays allocated, once for each call site.
std::string_view text_of(void* code, const char* name) {
  // An object that is freed while an exception is on its way may call MPI.
  if (python().error() != nullptr) {
    return {};
  }
  void* value = python().attribute(code, name);
  void* bytes = value != nullptr ? python().encoded(value) : nullptr;
  python().release(value);
  python().clear_error();
  return bytes != nullptr ? python().bytes_of(bytes) : "";
}

}  // namespace

PythonLock::PythonLock() {
  if (python().is_whole && python().is_running() != 0) {
    state_ = python().lock();
  }
}

PythonLock::~PythonLock() {
  if (state_) {
    python().unlock(*state_);
  }
}

std::optional<PythonLine> PythonLock::current_line() const {
  void* frame = state_ ? python().frame() : nullptr;
  if (frame == nullptr) {
    return std::nullopt;
  }
  void* code = python().code_of(frame);
  python().release(code);  // The frame keeps it.
  return PythonLine{code, python().line_of(frame)};
}

PythonNames PythonLock::names_of(const PythonLine& line) {
  void* code = const_cast<void*>(line.code);
  python().retain(code);
  return {text_of(code, "co_filename"), text_of(code, "co_name")};
}

}  // namespace weft
