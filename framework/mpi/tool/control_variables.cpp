// Control variables: the parameters, in the registry's order. They can be set until MPI starts.
#include <algorithm>
#include <array>
#include <climits>
#include <cstring>

#include "calls/tool.hpp"
#include "mca/components/registry.hpp"
#include "mpi/base/state.hpp"
#include "mpi/tool/common.hpp"
#include "runtime/progress/set_up.hpp"
#include "support/immortal.hpp"

namespace weft {
namespace tool {
namespace {

/// The room that a text variable asks for, unless its value is longer already.
constexpr std::size_t text_room = 2048;

Immortal<Pool<const Parameter*, MPI_T_cvar_handle>> control_handles;

const std::deque<Parameter>& parameters() {
  static constinit bool loaded = false;
  if (!loaded) {
    set_up_outside([] { process_registry().all_parameters(); });
    loaded = true;
  }
  return process_registry().all_parameters();
}

MPI_Datatype type_of(const Parameter& parameter) {
  if (parameter.type == WEFT_PARAMETER_TEXT) {
    return MPI_CHAR;
  }
  return parameter.type == WEFT_PARAMETER_INTEGER && parameter.maximum > INT_MAX ? MPI_COUNT
                                                                                 : MPI_INT;
}

MPI_T_enum names_of_values(const Parameter& parameter) {
  if (parameter.type == WEFT_PARAMETER_BOOLEAN) {
    return enumeration("boolean", {"false", "true"});
  }
  return parameter.type == WEFT_PARAMETER_CHOICE ? enumeration(parameter.name, parameter.choices)
                                                 : MPI_T_ENUM_NULL;
}

/// A value from the program, as a user would write it.
std::string text_for(const Parameter& parameter, const void* value) {
  if (type_of(parameter) == MPI_CHAR) {
    return static_cast<const char*>(value);
  }
  const Count number = type_of(parameter) == MPI_INT ? *static_cast<const int*>(value)
                                                     : *static_cast<const Count*>(value);
  const bool chosen = number >= 0 && number < std::ssize(parameter.choices);
  return chosen ? parameter.choices[number] : std::to_string(number);
}

}  // namespace

std::vector<std::string> categories_of_control_variables() {
  std::vector<std::string> names;
  for (const Parameter& parameter : parameters()) {
    names.push_back(parameter.framework);
  }
  return names;
}

}  // namespace tool

namespace calls {

using namespace tool;

void t_cvar_get_num(int* num_cvar) {
  required(num_cvar) = parameters().size();
}

void t_cvar_get_index(const char* name, int* cvar_index) {
  int& index = required(cvar_index);
  index = index_where(parameters(), [&](const Parameter& each) { return each.answers_to(name); });
}

void t_cvar_get_info(int cvar_index, char* name, int* name_len, int* verbosity,
                     MPI_Datatype* datatype, MPI_T_enum* enumtype, char* desc, int* desc_len,
                     int* bind, int* scope) {
  constexpr std::array verbosities{
      MPI_T_VERBOSITY_USER_BASIC,   MPI_T_VERBOSITY_USER_DETAIL,   MPI_T_VERBOSITY_USER_ALL,
      MPI_T_VERBOSITY_TUNER_BASIC,  MPI_T_VERBOSITY_TUNER_DETAIL,  MPI_T_VERBOSITY_TUNER_ALL,
      MPI_T_VERBOSITY_MPIDEV_BASIC, MPI_T_VERBOSITY_MPIDEV_DETAIL, MPI_T_VERBOSITY_MPIDEV_ALL};
  const Parameter& parameter = at_index(parameters(), cvar_index);
  give_text(parameter.name, name, name_len);
  give_text(parameter.help, desc, desc_len);
  give(verbosity, verbosities[std::clamp(parameter.level, 1, 9) - 1]);
  give(datatype, type_of(parameter));
  give(enumtype, names_of_values(parameter));
  give(bind, MPI_T_BIND_NO_OBJECT);
  give(scope, MPI_T_SCOPE_ALL_EQ);
}

void t_cvar_handle_alloc(int cvar_index, void* /*obj_handle*/, MPI_T_cvar_handle* handle,
                         int* count) {
  const Parameter& parameter = at_index(parameters(), cvar_index);
  MPI_T_cvar_handle& made = required(handle);
  made = control_handles->add(&parameter);
  give(count,
       type_of(parameter) == MPI_CHAR ? std::max(text_room, parameter.value.text.size() + 1) : 1);
}

void t_cvar_handle_free(MPI_T_cvar_handle* handle) {
  control_handles->remove(required(handle));
  *handle = MPI_T_CVAR_HANDLE_NULL;
}

void t_cvar_read(MPI_T_cvar_handle handle, void* buf) {
  const Parameter& parameter = *control_handles->at(handle);
  char* room = &required(static_cast<char*>(buf));
  if (type_of(parameter) == MPI_CHAR) {
    std::memcpy(room, parameter.value.text.c_str(), parameter.value.text.size() + 1);
  } else if (type_of(parameter) == MPI_INT) {
    *static_cast<int*>(buf) = static_cast<int>(parameter.value.number);
  } else {
    *static_cast<Count*>(buf) = parameter.value.number;
  }
}

void t_cvar_write(MPI_T_cvar_handle handle, const void* buf) {
  const Parameter& parameter = *control_handles->at(handle);
  const std::string text = text_for(parameter, &required(static_cast<const char*>(buf)));
  if (text.size() >= text_room) {
    fail(MPI_T_ERR_INVALID, "the text is too long");
  }
  if (library_has_started() || !process_registry().set_from_program(parameter, text)) {
    fail(MPI_T_ERR_CVAR_SET_NEVER, "the parameter has been used, or an administrator has fixed it");
  }
}

}  // namespace calls
}  // namespace weft
