// The calls on performance variables, and the sessions in which tools read them.
#include "calls/tool.hpp"
#include "mpi/tool/common.hpp"
#include "mpi/tool/counters.hpp"
#include "support/immortal.hpp"

namespace weft {
namespace tool {
namespace {

using Number = unsigned long long;

class Meter {
 public:
  explicit Meter(const Counter& variable) : variable_(variable), running_(is_level()) {}

  bool is_level() const { return variable_.kind == MPI_T_PVAR_CLASS_LEVEL; }
  Number value() const { return base_ + (running_ ? variable_.read() : 0); }
  void set(Number value, bool running) {
    running_ = running;
    base_ = value - (running ? variable_.read() : 0);
  }
  void set(Number value) { set(value, running_); }

 private:
  const Counter& variable_;
  bool running_;
  Number base_ = 0;
};

using Meters = Pool<Meter, MPI_T_pvar_handle>;

Immortal<Pool<Meters, MPI_T_pvar_session, MPI_T_ERR_INVALID_SESSION>> meter_sessions;

/// Changes one meter, or every one that can be changed. `refusal` is the error for a level.
template <class Change>
void change_meters(MPI_T_pvar_session session, MPI_T_pvar_handle handle, int refusal,
                   Change change) {
  Meters& meters = meter_sessions->at(session);
  if (handle != MPI_T_PVAR_ALL_HANDLES) {
    Meter& meter = meters.at(handle);
    meter.is_level() ? fail(refusal, "a level only shows what is") : change(meter);
    return;
  }
  for (Meter& meter : meters.all()) {
    if (!meter.is_level()) {
      change(meter);
    }
  }
}

}  // namespace

std::vector<std::string> categories_of_performance_variables() {
  std::vector<std::string> names;
  for (const Counter& variable : all_counters()) {
    names.push_back(variable.name.substr(0, variable.name.find('_')));
  }
  return names;
}

}  // namespace tool

namespace calls {

using namespace tool;

void t_pvar_get_num(int* num_pvar) {
  required(num_pvar) = all_counters().size();
}

void t_pvar_get_index(const char* name, int var_class, int* pvar_index) {
  int& index = required(pvar_index);
  index = index_of_counter(name, var_class);
}

void t_pvar_get_info(int pvar_index, char* name, int* name_len, int* verbosity, int* var_class,
                     MPI_Datatype* datatype, MPI_T_enum* enumtype, char* desc, int* desc_len,
                     int* bind, int* readonly, int* continuous, int* atomic) {
  const Counter& variable = counter_at(pvar_index);
  const bool level = variable.kind == MPI_T_PVAR_CLASS_LEVEL;
  give_text(variable.name, name, name_len);
  give_text(variable.help, desc, desc_len);
  give(verbosity, MPI_T_VERBOSITY_USER_BASIC);
  give(var_class, variable.kind);
  give(datatype, MPI_UNSIGNED_LONG_LONG);
  give(enumtype, MPI_T_ENUM_NULL);
  give(bind, MPI_T_BIND_NO_OBJECT);
  give(readonly, level);
  give(continuous, level);
  give(atomic, !level);
}

void t_pvar_session_create(MPI_T_pvar_session* pe_session) {
  MPI_T_pvar_session& made = required(pe_session);
  made = meter_sessions->add({});
}

void t_pvar_session_free(MPI_T_pvar_session* pe_session) {
  meter_sessions->remove(required(pe_session));
  *pe_session = MPI_T_PVAR_SESSION_NULL;
}

void t_pvar_handle_alloc(MPI_T_pvar_session pe_session, int pvar_index, void* /*obj_handle*/,
                         MPI_T_pvar_handle* handle, int* count) {
  MPI_T_pvar_handle& made = required(handle);
  made = meter_sessions->at(pe_session).add(Meter(counter_at(pvar_index)));
  give(count, 1);
}

void t_pvar_handle_free(MPI_T_pvar_session pe_session, MPI_T_pvar_handle* handle) {
  meter_sessions->at(pe_session).remove(required(handle));
  *handle = MPI_T_PVAR_HANDLE_NULL;
}

void t_pvar_start(MPI_T_pvar_session pe_session, MPI_T_pvar_handle handle) {
  change_meters(pe_session, handle, MPI_T_ERR_PVAR_NO_STARTSTOP,
                [](Meter& meter) { meter.set(meter.value(), true); });
}

void t_pvar_stop(MPI_T_pvar_session pe_session, MPI_T_pvar_handle handle) {
  change_meters(pe_session, handle, MPI_T_ERR_PVAR_NO_STARTSTOP,
                [](Meter& meter) { meter.set(meter.value(), false); });
}

void t_pvar_reset(MPI_T_pvar_session pe_session, MPI_T_pvar_handle handle) {
  change_meters(pe_session, handle, MPI_T_ERR_PVAR_NO_WRITE, [](Meter& meter) { meter.set(0); });
}

void t_pvar_read(MPI_T_pvar_session pe_session, MPI_T_pvar_handle handle, void* buf) {
  const Number value = meter_sessions->at(pe_session).at(handle).value();
  required(static_cast<Number*>(buf)) = value;
}

void t_pvar_write(MPI_T_pvar_session pe_session, MPI_T_pvar_handle handle, const void* buf) {
  meter_sessions->at(pe_session).at(handle);
  const Number value = required(static_cast<const Number*>(buf));
  change_meters(pe_session, handle, MPI_T_ERR_PVAR_NO_WRITE,
                [&](Meter& meter) { meter.set(value); });
}

void t_pvar_readreset(MPI_T_pvar_session pe_session, MPI_T_pvar_handle handle, void* buf) {
  t_pvar_read(pe_session, handle, buf);
  t_pvar_reset(pe_session, handle);
}

}  // namespace calls
}  // namespace weft
