// Performance variables: each btl's traffic, and the depths of the matching queues.
#include <functional>

#include "calls/tool.hpp"
#include "mca/components/registry.hpp"
#include "mpi/tool/common.hpp"
#include "observe/traffic.hpp"
#include "p2p/matching/matching.hpp"
#include "p2p/transport/remote_access.hpp"
#include "support/immortal.hpp"

namespace weft {
namespace tool {
namespace {

using Number = unsigned long long;

struct Variable {
  std::string name;
  std::string help;
  /// A level is always running and cannot be changed; the others count while they are started.
  int kind;
  std::function<Number()> read;
};

const std::vector<Variable>& variables() {
  static constinit Immortal<std::vector<Variable>> all;
  if (all->empty()) {
    *all = {{"p2p_posted_receives", "Receives that wait for a message", MPI_T_PVAR_CLASS_LEVEL,
             [] { return posted_receives->size(); }},
            {"p2p_unexpected_messages", "Messages that wait for a receive", MPI_T_PVAR_CLASS_LEVEL,
             [] { return unexpected_messages->size(); }}};
    Names btls{"self"};
    for (const Component& component : process_registry().components()) {
      if (component.framework == "btl") {
        btls.push_back(component.name);
      }
    }
    for (const std::string& btl : btls) {
      const auto add = [&](const char* name, const char* help, int kind,
                           std::uint64_t Traffic::*field) {
        all->push_back({fmt::format("btl_{}_{}", btl, name), help, kind,
                        [btl, field] { return traffic_over(btl).*field; }});
      };
      add("sent_frames", "Frames sent, with data or of the protocols", MPI_T_PVAR_CLASS_COUNTER,
          &Traffic::sent_frames);
      add("received_frames", "Frames received, with data or of the protocols",
          MPI_T_PVAR_CLASS_COUNTER, &Traffic::received_frames);
      add("sent_bytes", "Bytes sent in frames or by single copy", MPI_T_PVAR_CLASS_AGGREGATE,
          &Traffic::sent_bytes);
      add("received_bytes", "Bytes received in frames or by single copy",
          MPI_T_PVAR_CLASS_AGGREGATE, &Traffic::received_bytes);
    }
    for (const std::string& btl : btls) {
      const auto add = [&](const char* name, const char* help,
                           std::uint64_t RemoteAccesses::*field) {
        all->push_back({fmt::format("btl_{}_{}", btl, name), help, MPI_T_PVAR_CLASS_COUNTER,
                        [btl, field] { return remote_accesses_over(btl).*field; }});
      };
      add("puts", "Direct writes to a peer's memory", &RemoteAccesses::puts);
      add("gets", "Direct reads of a peer's memory", &RemoteAccesses::gets);
      add("atomics", "Atomic updates of a word in a peer's memory", &RemoteAccesses::atomics);
    }
  }
  return *all;
}

class Meter {
 public:
  explicit Meter(const Variable& variable) : variable_(variable), running_(is_level()) {}

  bool is_level() const { return variable_.kind == MPI_T_PVAR_CLASS_LEVEL; }
  Number value() const { return base_ + (running_ ? variable_.read() : 0); }
  void set(Number value, bool running) {
    running_ = running;
    base_ = value - (running ? variable_.read() : 0);
  }
  void set(Number value) { set(value, running_); }

 private:
  const Variable& variable_;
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
  for (const Variable& variable : variables()) {
    names.push_back(variable.name.substr(0, variable.name.find('_')));
  }
  return names;
}

}  // namespace tool

namespace calls {

using namespace tool;

void t_pvar_get_num(int* num_pvar) {
  required(num_pvar) = variables().size();
}

void t_pvar_get_index(const char* name, int var_class, int* pvar_index) {
  int& index = required(pvar_index);
  index = index_where(variables(), [&](const Variable& each) {
    return each.name == name && each.kind == var_class;
  });
}

void t_pvar_get_info(int pvar_index, char* name, int* name_len, int* verbosity, int* var_class,
                     MPI_Datatype* datatype, MPI_T_enum* enumtype, char* desc, int* desc_len,
                     int* bind, int* readonly, int* continuous, int* atomic) {
  const Variable& variable = at_index(variables(), pvar_index);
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
  made = meter_sessions->at(pe_session).add(Meter(at_index(variables(), pvar_index)));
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
