// Starting the tool interface, its categories and its enumerations.
#include <algorithm>
#include <set>

#include "calls/tool.hpp"
#include "mpi/base/thread_level.hpp"
#include "mpi/tool/common.hpp"
#include "runtime/progress/gate.hpp"
#include "support/immortal.hpp"

namespace weft {
namespace tool {
namespace {

struct Enumeration {
  std::string name;
  std::vector<std::string> items;
};

Immortal<Pool<Enumeration, MPI_T_enum>> enumerations;

/// One for each framework, and for each first word of the core's own names.
const std::vector<std::string>& categories() {
  static constinit Immortal<std::vector<std::string>> names;
  if (names->empty()) {
    std::set<std::string> distinct;
    for (const auto& each : {categories_of_control_variables(),
                             categories_of_performance_variables(), categories_of_events()}) {
      distinct.insert(each.begin(), each.end());
    }
    names->assign(distinct.begin(), distinct.end());
  }
  return *names;
}

/// Returns how many members the category has, and writes the first `room` of their indices.
int list_members(int category, const std::vector<std::string>& of_each, int room = 0,
                 int* indices = nullptr) {
  const std::string& name = at_index(categories(), category);
  int count = 0;
  for (int index = 0; index < std::ssize(of_each); ++index) {
    if (of_each[index] == name && count++ < room) {
      (&required(indices))[count - 1] = index;
    }
  }
  return count;
}

}  // namespace

MPI_T_enum enumeration(const std::string& name, const std::vector<std::string>& items) {
  for (Enumeration& known : enumerations->all()) {
    if (known.name == name) {
      return reinterpret_cast<MPI_T_enum>(&known);
    }
  }
  return enumerations->add({name, items});
}

}  // namespace tool

namespace calls {

using namespace tool;

/// A tool's threads read what the program's calls change, so both must then lock the gate.
void t_init_thread(int required, int* provided) {
  if (find_thread_level(required) == nullptr) {
    fail(MPI_T_ERR_INVALID, "no such thread level");
  }
  if (required == MPI_THREAD_MULTIPLE) {
    tighten_gate(GateMode::locked);
  }
  uses.begin();
  give(provided, required);
}

void t_finalize() {
  require_started();
  uses.end();
}

void t_enum_get_info(MPI_T_enum enumtype, int* num, char* name, int* name_len) {
  const Enumeration& found = enumerations->at(enumtype);
  give(num, found.items.size());
  give_text(found.name, name, name_len);
}

void t_enum_get_item(MPI_T_enum enumtype, int index, int* value, char* name, int* name_len) {
  give_text(at_index(enumerations->at(enumtype).items, index), name, name_len);
  give(value, index);
}

void t_category_get_num(int* num_cat) {
  required(num_cat) = categories().size();
}

/// Every component is loaded by the first question, so nothing is ever added.
void t_category_changed(int* update_number) {
  required(update_number) = 0;
}

void t_category_get_index(const char* name, int* cat_index) {
  int& index = required(cat_index);
  index = index_where(categories(), [&](const std::string& each) { return each == name; });
}

void t_category_get_info(int cat_index, char* name, int* name_len, char* desc, int* desc_len,
                         int* num_cvars, int* num_pvars, int* num_categories) {
  const std::string& category = at_index(categories(), cat_index);
  give_text(category, name, name_len);
  give_text(fmt::format("Everything whose name starts with '{}'", category), desc, desc_len);
  give(num_cvars, list_members(cat_index, categories_of_control_variables()));
  give(num_pvars, list_members(cat_index, categories_of_performance_variables()));
  give(num_categories, 0);
}

void t_category_get_num_events(int cat_index, int* num_events) {
  required(num_events) = list_members(cat_index, categories_of_events());
}

void t_category_get_cvars(int cat_index, int len, int indices[]) {
  list_members(cat_index, categories_of_control_variables(), len, indices);
}

void t_category_get_pvars(int cat_index, int len, int indices[]) {
  list_members(cat_index, categories_of_performance_variables(), len, indices);
}

void t_category_get_events(int cat_index, int len, int indices[]) {
  list_members(cat_index, categories_of_events(), len, indices);
}

/// No category holds another.
void t_category_get_categories(int cat_index, int /*len*/, int /*indices*/[]) {
  at_index(categories(), cat_index);
}

}  // namespace calls
}  // namespace weft
