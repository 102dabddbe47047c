// Changes to Weft's own coll, dpm, dt, io and osc components.
#include <csignal>
#include <map>
#include <string>

#include "altered.hpp"

namespace {

constexpr auto do_nothing = [](auto...) -> weft_status { return WEFT_OK; };

/// From now on, `run` stands before the coll's own, and gets the communicator. WEFT_DECLINED passes
/// the call on to that.
void intercept(weft_coll& table, weft_status (*run)(weft_communicator*, const weft_coll_call&)) {
  static auto& communicators = *new std::map<weft_coll_module*, weft_communicator*>;
  static const auto first = run;
  table.attach = [](weft_communicator* communicator, weft_coll_module** module) {
    const weft_status status = sound<weft_coll>.attach(communicator, module);
    communicators[*module] = communicator;
    return status;
  };
  table.run = [](weft_coll_module* module, const weft_coll_call* call) {
    const weft_status status = first(communicators.at(module), *call);
    return status == WEFT_DECLINED ? sound<weft_coll>.run(module, call) : status;
  };
}

/// Nothing keeps a node's other ranks until the leaders have met.
weft_status half_a_barrier(weft_communicator* communicator, const weft_coll_call& call) {
  weft_communicator* node = nullptr;
  weft_communicator* leaders = nullptr;
  if (call.kind != WEFT_COLL_BARRIER ||
      services->communicators->levels(communicator, &node, &leaders) != WEFT_OK) {
    return WEFT_DECLINED;
  }
  const weft_status status = services->communicators->barrier(node);
  return leaders != nullptr ? services->communicators->barrier(leaders) : status;
}

template <int from_first_tag>
weft_status send_with_tag(weft_communicator* communicator, const weft_coll_call& /*call*/) {
  static weft_completion ignored{[](auto...) {}};
  const weft_buffer nothing{nullptr, 0, services->data->byte()};
  services->messages->send(communicator, 0, *sound<weft_component>.first_tag + from_first_tag,
                           &nothing, &ignored);
  return WEFT_DECLINED;
}

void alter_calls(std::string_view change, weft_coll& table) {
  if (change.starts_with("between groups, skips kind ")) {
    static const int skipped = std::stoi(std::string(change.substr(change.rfind(' '))));
    intercept(table, [](weft_communicator* communicator, const weft_coll_call& call) {
      const bool skips =
          call.kind == skipped && services->communicators->remote_ranks(communicator) != 0;
      return weft_status{skips ? WEFT_OK : WEFT_DECLINED};
    });
  } else if (change == "barrier lacks its last step") {
    intercept(table, half_a_barrier);
  } else if (change == "sends above its tags") {
    intercept(table, send_with_tag<WEFT_OWN_TAGS>);
  } else if (change == "sends below its tags") {
    intercept(table, send_with_tag<-1>);
  } else if (change == "run throws a number") {
    table.run = [](auto...) -> weft_status { throw 7; };
  } else if (change == "attach gives no module") {
    table.attach = do_nothing;
  } else if (change == "attach fails") {
    table.attach = [](auto...) { return services->report->fail(WEFT_ERR_OTHER, "no switch"); };
  } else if (change == "attach fails silently") {
    table.attach = [](auto...) -> weft_status { return WEFT_ERR_OTHER; };
  } else if (change == "attach crashes") {
    table.attach = [](auto...) { return std::raise(SIGSEGV); };
  }
}

void alter_widths(std::string_view change, weft_io& table) {
  if (change == "write cuts the position") {
    table.write = [](weft_io_file* file, const weft_io_access* given) {
      weft_io_access access = *given;
      access.position = static_cast<std::uint32_t>(access.position);
      return sound<weft_io>.write(file, &access);
    };
  } else if (change == "read cuts the displacement") {
    table.read = [](weft_io_file* file, const weft_io_access* given, std::int64_t* moved) {
      weft_io_view view = *given->view;
      weft_io_access access = *given;
      view.displacement = static_cast<std::uint32_t>(view.displacement);
      access.view = &view;
      return sound<weft_io>.read(file, &access, moved);
    };
  } else if (change == "get_size cuts the size") {
    table.get_size = [](weft_io_file* file, std::int64_t* size) {
      const weft_status status = sound<weft_io>.get_size(file, size);
      *size = static_cast<std::uint32_t>(*size);
      return status;
    };
  } else if (change == "set_size cuts the size") {
    table.set_size = [](weft_io_file* file, std::int64_t size) {
      return sound<weft_io>.set_size(file, static_cast<std::uint32_t>(size));
    };
  }
}

}  // namespace

void alter(std::string_view change, weft_coll& table) {
  alter_calls(change, table);
  if (change == "start does nothing") {
    table.start = do_nothing;
  } else if (change == "takes a hint that it does not know") {
    table.set_hints = [](weft_coll_module*, weft_hints* hints) {
      return services->hints->take(hints, "weft_selftest", "1");
    };
  } else if (change == "discard crashes") {
    table.discard = [](weft_coll_plan*) { std::raise(SIGSEGV); };
  } else if (change == "takes every operation for commutative") {
    table.run = [](weft_coll_module* module, const weft_coll_call* call) {
      if (call->operation != nullptr) {
        const_cast<weft_operation*>(call->operation)->commutative = 1;
      }
      return sound<weft_coll>.run(module, call);
    };
  } else if (change == "has plan, but no module offers it") {
    table.attach = [](weft_communicator* communicator, weft_coll_module** module) {
      const weft_status status = sound<weft_coll>.attach(communicator, module);
      if (status == WEFT_OK) {
        (*module)->plans = 0;
      }
      return status;
    };
  }
}

void alter(std::string_view change, weft_dpm& table) {
  if (change == "unpublish does nothing") {
    table.unpublish = do_nothing;
  } else if (change == "close_port does nothing") {
    table.close_port = do_nothing;
  } else if (change == "spawn starts only the first program") {
    table.spawn = [](auto local, int root, auto commands, std::size_t count, auto joined) {
      return sound<weft_dpm>.spawn(local, root, commands, count > 0 ? 1 : 0, joined);
    };
  } else if (change == "join fails silently") {
    table.join = [](auto...) -> weft_status { return WEFT_ERR_OTHER; };
  }
}

void alter(std::string_view change, weft_dt& table) {
  if (change == "check accepts anything") {
    table.check = do_nothing;
  } else if (change == "pack ignores the offset") {
    table.pack = [](const weft_buffer* from, std::int64_t, weft_run packed) {
      sound<weft_dt>.pack(from, 0, packed);
    };
  } else if (change == "count_runs counts one") {
    table.count_runs = [](const weft_buffer*) -> std::int64_t { return 1; };
  } else if (change == "copy does nothing") {
    table.copy = [](auto...) {};
  } else if (change == "kernel does nothing for xor") {
    table.kernel = [](weft_operation_id operation, weft_dt_number) -> weft_kernel {
      return operation == WEFT_OP_BXOR ? weft_kernel{[](auto...) {}} : nullptr;
    };
  }
}

void alter(std::string_view change, weft_io& table) {
  alter_widths(change, table);
  if (change == "forgets the file below") {
    static const weft_io* const own = &table;
    table.open = [](weft_communicator* communicator, const char* path, int mode, auto file) {
      services->files->open_next(own, communicator, path, mode, file);
      return services->report->fail(WEFT_DECLINED, "it has thought again");
    };
  } else if (change == "ignores the displacement") {
    table.write = [](weft_io_file* file, const weft_io_access* given) {
      weft_io_view view = *given->view;
      weft_io_access access = *given;
      view.displacement = 0;
      access.view = &view;
      return sound<weft_io>.write(file, &access);
    };
  } else if (change == "read ignores the end") {
    table.read = [](weft_io_file* file, const weft_io_access* access, std::int64_t* moved) {
      const weft_status status = sound<weft_io>.read(file, access, moved);
      *moved = static_cast<std::int64_t>(access->data.size);
      return status;
    };
  } else if (change == "start_write does nothing") {
    table.start_write = do_nothing;
  } else if (change == "fails on a bad hint") {
    table.set_hints = [](weft_io_file* file, weft_hints* hints) {
      int flag = 0;
      const bool is_bad = services->hints->text(hints, "collective_buffering") != nullptr &&
                          services->hints->boolean(hints, "collective_buffering", &flag) == 0;
      return is_bad ? services->report->fail(WEFT_ERR_INFO_VALUE, "io posix dislikes a hint")
                    : sound<weft_io>.set_hints(file, hints);
    };
  } else if (change == "reserve shrinks") {
    table.reserve = table.set_size;
  } else if (change == "close_and_remove only closes") {
    table.close_and_remove = table.close;
  } else if (change == "declines every file") {
    table.open = [](auto...) { return services->report->fail(WEFT_DECLINED, "it is not Lustre"); };
  }
}

void alter(std::string_view change, weft_osc& table) {
  if (change == "has no locks") {
    table.lock = do_nothing;
    table.unlock = [](weft_osc_window* window, int rank, weft_osc_lock) {
      return sound<weft_osc>.flush(window, rank);
    };
  } else if (change == "fence does nothing") {
    table.fence = do_nothing;
  } else if (change == "update ignores the comparison") {
    table.update = [](weft_osc_window* window, const weft_osc_update* given, auto... rest) {
      weft_osc_update update = *given;
      update.compare = nullptr;
      return sound<weft_osc>.update(window, &update, rest...);
    };
  } else if (change == "detach crashes") {
    table.detach = [](auto...) { return std::raise(SIGSEGV); };
  }
}
