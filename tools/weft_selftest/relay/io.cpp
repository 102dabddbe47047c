// What an io promises at each call.
#include "relay/relay.hpp"
#include "relay/tables.hpp"

namespace weft::selftest {
namespace {

OpeningProbe waiting_for_open;

}  // namespace

void relay_table(Wiring& relay, weft_io& table) {
  static_assert(WEFT_ENDS_WITH(weft_io, allow_streams), "relay the new entry, and give it a check");
  constexpr Rule on_a_file{ok, "open"};
  relay(table.open, "open", {.answers = ok | declined, .vital = true},
        [own = &table](auto real, weft_communicator* communicator, const char* path, int mode,
                       weft_io_file** file) {
          OpeningProbe probe = std::exchange(waiting_for_open, nullptr);
          if (probe) {
            const Call::Pause in_a_check;
            probe(*own, communicator);
          }
          const weft_status status = real(communicator, path, mode, file);
          if (status == WEFT_DECLINED) {
            waiting_for_open = std::move(probe);
          }
          return status;
        });
  relay(table.close, "close", on_a_file);
  relay(table.remove, "remove", {ok | declined});
  relay(table.read, "read", on_a_file,
        [](auto real, weft_io_file* file, const weft_io_access* access, std::int64_t* moved) {
          const weft_status status = real(file, access, moved);
          blame_unless(status != WEFT_OK || static_cast<std::size_t>(*moved) <= access->data.size,
                       "says that it moved more bytes than were asked for");
          return status;
        });
  relay(table.write, "write", on_a_file);
  relay(table.sync, "sync", on_a_file);
  relay(table.get_size, "get_size", on_a_file);
  relay(table.set_size, "set_size", on_a_file);
  relay(table.reserve, "reserve", on_a_file);
  relay(table.close_and_remove, "close_and_remove", on_a_file);
  relay(table.set_hints, "set_hints", on_a_file);
  relay(table.start_read, "start_read", {ok | pending | declined_quietly, "open"});
  relay(table.start_write, "start_write", {ok | pending | declined_quietly, "open"});
  relay(table.allow_streams, "allow_streams", {ok | declined_quietly, "open"});
}

void probe_next_open(OpeningProbe probe) {
  waiting_for_open = std::move(probe);
}

}  // namespace weft::selftest
