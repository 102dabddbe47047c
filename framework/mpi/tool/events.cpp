// Events, their one source, and the callbacks that tools register.
#include "mpi/tool/events.hpp"

#include <cstring>
#include <map>
#include <vector>

#include "calls/tool.hpp"
#include "mpi/base/locks.hpp"
#include "mpi/info/info.hpp"
#include "mpi/tool/common.hpp"
#include "runtime/progress/gate.hpp"
#include "support/immortal.hpp"
#include "system/waiting.hpp"

namespace weft {
namespace tool {
namespace {

struct EventType {
  const char* name;
  const char* help;
  std::array<const char*, 2> elements;
};

/// In the order of Event.
constexpr std::array<EventType, 2> event_types{
    {{"mpi_communicator_created",
      "The program has been given a new communicator",
      {"rank", "size"}},
     {"mpi_error_raised", "An error is about to go to its handler", {"class", "code"}}}};

constexpr std::array event_sources{"mpi"};

struct Occurrence {
  std::array<int, 2> data;
  Nanoseconds time;
};

struct Registration {
  struct Callback {
    MPI_T_event_cb_function* function;
    void* data;
  };

  Event event;
  std::map<MPI_T_cb_safety, Callback> callbacks;
  MPI_T_event_dropped_cb_function* on_dropped = nullptr;
  Count dropped = 0;
  /// Callbacks run outside the gate. One that is freed meanwhile ends when the last user is done.
  int users = 0;
  bool freed = false;
  MPI_T_event_free_cb_function* on_free = nullptr;
  void* data_at_free = nullptr;

  MPI_T_event_registration handle() { return reinterpret_cast<MPI_T_event_registration>(this); }
};

Immortal<Pool<Registration, MPI_T_event_registration>> registrations;
Immortal<Pool<Occurrence, MPI_T_event_instance>> occurrences;

MPI_T_cb_safety needed_safety() {
  return gate_mode == GateMode::locked ? MPI_T_CB_REQUIRE_THREAD_SAFE
                                       : MPI_T_CB_REQUIRE_MPI_RESTRICTED;
}

Registration& registration_from(MPI_T_event_registration handle) {
  Registration& registration = registrations->at(handle);
  if (registration.freed) {
    fail(MPI_T_ERR_INVALID_HANDLE, "no such handle");
  }
  return registration;
}

template <class Function, class... Arguments>
void call_outside(Function* function, Arguments... arguments) {
  const Outside outside(Pause::users_function);
  const AnytimeLock::Pause pause;
  function(arguments...);
}

void report_dropped(Registration& registration, void* data) {
  if (registration.dropped > 0 && registration.on_dropped != nullptr) {
    call_outside(registration.on_dropped, std::exchange(registration.dropped, 0),
                 registration.handle(), 0, needed_safety(), data);
  }
}

void deliver(Registration& registration, MPI_T_event_instance instance) {
  const auto found = registration.callbacks.lower_bound(needed_safety());
  if (found == registration.callbacks.end()) {
    ++registration.dropped;
    return;
  }
  const Registration::Callback callback = found->second;
  report_dropped(registration, callback.data);
  call_outside(callback.function, instance, registration.handle(), needed_safety(), callback.data);
}

void end_if_unused(Registration& registration) {
  if (!registration.freed || registration.users != 0) {
    return;
  }
  report_dropped(registration, registration.data_at_free);
  if (registration.on_free != nullptr) {
    call_outside(registration.on_free, registration.handle(), needed_safety(),
                 registration.data_at_free);
  }
  registrations->discard(registration);
}

/// No hint has any effect here.
void give_no_hints(MPI_Info* info) {
  if (info != nullptr) {
    *info = publish(make_ref<Info>());
  }
}

}  // namespace

std::vector<std::string> categories_of_events() {
  return {event_types.size(), "mpi"};
}

}  // namespace tool

using namespace tool;

void raise_event(Event event, std::array<int, 2> data) {
  if (!uses.any()) {
    return;
  }
  std::vector<Registration*> listeners;
  for (Registration& registration : registrations->all()) {
    if (registration.event == event && !registration.freed) {
      listeners.push_back(&registration);
    }
  }
  const MPI_T_event_instance instance = occurrences->add({data, monotonic_time()});
  const Occurrence& occurrence = occurrences->at(instance);
  for (Registration* registration : listeners) {
    ++registration->users;
  }
  for (Registration* registration : listeners) {
    if (!registration->freed) {
      deliver(*registration, instance);
    }
    --registration->users;
    end_if_unused(*registration);
  }
  occurrences->discard(occurrence);
}

namespace calls {

void t_source_get_num(int* num_sources) {
  required(num_sources) = event_sources.size();
}

void t_source_get_info(int source_index, char* name, int* name_len, char* desc, int* desc_len,
                       MPI_T_source_order* ordering, MPI_Count* ticks_per_second,
                       MPI_Count* max_ticks, MPI_Info* info) {
  give_text(at_index(event_sources, source_index), name, name_len);
  give_text("The MPI calls of this process, by the clock of MPI_Wtime", desc, desc_len);
  give(ordering, MPI_T_SOURCE_ORDERED);
  give(ticks_per_second, one_second);
  give(max_ticks, forever);
  give_no_hints(info);
}

void t_source_get_timestamp(int source_index, MPI_Count* timestamp) {
  at_index(event_sources, source_index);
  required(timestamp) = monotonic_time();
}

void t_event_get_num(int* num_events) {
  required(num_events) = event_types.size();
}

void t_event_get_index(const char* name, int* event_index) {
  int& index = required(event_index);
  index = index_where(event_types,
                      [&](const EventType& each) { return std::strcmp(each.name, name) == 0; });
}

void t_event_get_info(int event_index, char* name, int* name_len, int* verbosity,
                      MPI_Datatype array_of_datatypes[], MPI_Aint array_of_displacements[],
                      int* num_elements, MPI_T_enum* enumtype, MPI_Info* info, char* desc,
                      int* desc_len, int* bind) {
  const EventType& type = at_index(event_types, event_index);
  give_text(type.name, name, name_len);
  give_text(type.help, desc, desc_len);
  const int room = num_elements != nullptr ? std::min<int>(*num_elements, type.elements.size()) : 0;
  for (int index = 0; index < room; ++index) {
    give(array_of_datatypes != nullptr ? &array_of_datatypes[index] : nullptr, MPI_INT);
    give(array_of_displacements != nullptr ? &array_of_displacements[index] : nullptr,
         index * sizeof(int));
  }
  give(num_elements, type.elements.size());
  give(verbosity, MPI_T_VERBOSITY_USER_BASIC);
  give(enumtype, enumeration(type.name, {type.elements.begin(), type.elements.end()}));
  give(bind, MPI_T_BIND_NO_OBJECT);
  give_no_hints(info);
}

void t_event_handle_alloc(int event_index, void* /*obj_handle*/, const Info* /*info*/,
                          MPI_T_event_registration* event_registration) {
  at_index(event_types, event_index);
  MPI_T_event_registration& made = required(event_registration);
  made = registrations->add({static_cast<Event>(event_index)});
}

void t_event_handle_free(MPI_T_event_registration event_registration, void* user_data,
                         MPI_T_event_free_cb_function* free_cb_function) {
  Registration& registration = registration_from(event_registration);
  registration.freed = true;
  registration.on_free = free_cb_function;
  registration.data_at_free = user_data;
  end_if_unused(registration);
}

void t_event_register_callback(MPI_T_event_registration event_registration,
                               MPI_T_cb_safety cb_safety, const Info* /*info*/, void* user_data,
                               MPI_T_event_cb_function* event_cb_function) {
  auto& callbacks = registration_from(event_registration).callbacks;
  callbacks.erase(cb_safety);
  if (event_cb_function != nullptr) {
    callbacks[cb_safety] = {event_cb_function, user_data};
  }
}

void t_event_set_dropped_handler(MPI_T_event_registration event_registration,
                                 MPI_T_event_dropped_cb_function* dropped_cb_function) {
  registration_from(event_registration).on_dropped = dropped_cb_function;
}

void t_event_handle_set_info(MPI_T_event_registration event_registration, const Info* /*info*/) {
  registration_from(event_registration);
}

void t_event_handle_get_info(MPI_T_event_registration event_registration, MPI_Info* info_used) {
  registration_from(event_registration);
  give_no_hints(&required(info_used));
}

void t_event_callback_set_info(MPI_T_event_registration event_registration,
                               MPI_T_cb_safety /*cb_safety*/, const Info* info) {
  t_event_handle_set_info(event_registration, info);
}

void t_event_callback_get_info(MPI_T_event_registration event_registration,
                               MPI_T_cb_safety /*cb_safety*/, MPI_Info* info_used) {
  t_event_handle_get_info(event_registration, info_used);
}

void t_event_read(MPI_T_event_instance event_instance, int element_index, void* buffer) {
  const int value = at_index(occurrences->at(event_instance).data, element_index);
  required(static_cast<int*>(buffer)) = value;
}

void t_event_copy(MPI_T_event_instance event_instance, void* buffer) {
  const Occurrence& occurrence = occurrences->at(event_instance);
  std::memcpy(&required(static_cast<char*>(buffer)), occurrence.data.data(),
              sizeof occurrence.data);
}

void t_event_get_timestamp(MPI_T_event_instance event_instance, MPI_Count* event_timestamp) {
  required(event_timestamp) = occurrences->at(event_instance).time;
}

void t_event_get_source(MPI_T_event_instance event_instance, int* source_index) {
  occurrences->at(event_instance);
  required(source_index) = 0;
}

}  // namespace calls
}  // namespace weft
