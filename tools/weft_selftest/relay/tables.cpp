// What a dpm, a dt and an osc promise at each call.
#include "relay/tables.hpp"

#include <cstring>

namespace weft::selftest {
namespace {

weft_status with_port_name(weft_status status, const char* port) {
  blame_unless(status != WEFT_OK || strnlen(port, WEFT_PORT_NAME_SIZE) < WEFT_PORT_NAME_SIZE,
               "gave a port's name that does not end within WEFT_PORT_NAME_SIZE");
  return status;
}

}  // namespace

void relay_table(Wiring& relay, weft_dpm& table) {
  static_assert(WEFT_ENDS_WITH(weft_dpm, unpublish), "relay the new entry, and give it a check");
  relay(table.open_port, "open_port", {ok}, [](auto real, const weft_dpm_hint* hints, char* port) {
    return with_port_name(real(hints, port), port);
  });
  relay(table.close_port, "close_port", {ok, "open_port"});
  relay(table.accept, "accept", {ok, "open_port"});
  relay(table.connect, "connect", {ok, "open_port"});
  relay(table.spawn, "spawn", {ok});
  relay(table.join_parent, "join_parent", {ok, "spawn"});
  relay(table.join, "join", {ok});
  relay(table.publish, "publish", {ok, "open_port"});
  relay(table.lookup, "lookup", {ok, "publish"}, [](auto real, const char* service, char* port) {
    return with_port_name(real(service, port), port);
  });
  relay(table.unpublish, "unpublish", {ok, "publish"});
}

void relay_table(Wiring& relay, weft_dt& table) {
  static_assert(WEFT_ENDS_WITH(weft_dt, kernel), "relay the new entry, and give it a check");
  relay(table.compile, "compile", {ok}, [](auto real, const weft_datatype* type, weft_run* plan) {
    const weft_status status = real(type, plan);
    blame_unless(status != WEFT_OK || plan->size % 8 == 0,
                 "made a plan that is not a whole number of 8-byte words");
    return status;
  });
  relay(table.check, "check", {ok, "compile"});
  relay(table.pack, "pack", {.after = "compile"});
  relay(table.unpack, "unpack", {.after = "compile"});
  relay(table.visit_runs, "visit_runs", {.after = "compile"});
  relay(table.count_runs, "count_runs", {.after = "compile"});
  relay(table.copy, "copy", {.after = "compile"});
  relay(table.reduce, "reduce", {.after = "compile"});
  relay(table.kernel, "kernel");
}

void relay_table(Wiring& relay, weft_osc& table) {
  static_assert(WEFT_ENDS_WITH(weft_osc, member), "relay the new entry, and give it a check");
  constexpr Rule on_a_window{ok, "create"};
  constexpr Rule operation{ok | pending, "create"};
  const std::array for_dynamic_windows{&relay(table.attach, "attach", on_a_window),
                                       &relay(table.detach, "detach", {ok, "attach"})};
  relay(table.create, "create", {.answers = ok | declined, .vital = true},
        [for_dynamic_windows](auto real, const weft_osc_setup* setup, weft_osc_window** window) {
          const weft_status status = real(setup, window);
          if (status == WEFT_DECLINED && setup->dynamic != 0) {
            for (Tally* tally : for_dynamic_windows) {
              tally->needless = true;
              tally->give_reason("it serves no dynamic window");
            }
          }
          return status;
        });
  relay(table.destroy, "destroy", {.after = "create"});
  relay(table.put, "put", operation);
  relay(table.get, "get", operation);
  relay(table.update, "update", operation);
  relay(table.flush, "flush", on_a_window);
  relay(table.flush_local, "flush_local", on_a_window);
  relay(table.fence, "fence", on_a_window);
  relay(table.lock, "lock", on_a_window);
  relay(table.unlock, "unlock", {ok, "lock"});
  relay(table.views, "views", {.after = "create"});
  relay(table.lock_all, "lock_all", on_a_window);
  relay(table.unlock_all, "unlock_all", {ok, "lock_all"});
  relay(table.complete, "complete", on_a_window);
  relay(table.member, "member", on_a_window);
}

}  // namespace weft::selftest
