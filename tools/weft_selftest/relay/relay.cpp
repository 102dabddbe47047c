// Getting between the library and its components. The library asks libltdl's `lt_dlsym` for each
// component's one symbol, and a function of that name in the program comes before libltdl's.
#include "relay/relay.hpp"

#include <dlfcn.h>
#include <ltdl.h>
#include <weft/component.h>

#include <algorithm>
#include <cstring>
#include <deque>

#include "relay/client.hpp"
#include "relay/tables.hpp"

namespace weft::selftest {
namespace {

/// Above any that a component would have, and low enough for the core to add two.
constexpr int first_priority = 1 << 29;

/// A table from other headers may be shorter or longer than ours.
template <class Table>
Table full_copy(const void* given) {
  Table table{};
  const std::size_t size = std::min(static_cast<const Table*>(given)->size, sizeof table);
  std::memcpy(&table, given, size);
  table.size = size;
  return table;
}

/// What the library gets in place of one component's descriptor and table.
class RelayedComponent {
 public:
  RelayedComponent(const weft_component* given, Page& own_page, bool is_subject)
      : own_table(given->table), page(own_page), descriptor_(full_copy<weft_component>(given)) {
    Wiring relay(page);
    relay_descriptor(relay, is_subject);
    const std::string_view framework = page.framework.view();
    descriptor_.table = framework == "btl"    ? relayed(relay, table_.btl)
                        : framework == "coll" ? relayed(relay, table_.coll)
                        : framework == "dpm"  ? relayed(relay, table_.dpm)
                        : framework == "dt"   ? relayed(relay, table_.dt)
                        : framework == "io"   ? relayed(relay, table_.io)
                        : framework == "osc"  ? relayed(relay, table_.osc)
                                              : descriptor_.table;
  }

  const weft_component* descriptor() const { return &descriptor_; }

  const void* own_table;
  Page& page;
  bool is_open = false;

 private:
  void relay_descriptor(Wiring& relay, bool is_subject) {
    static_assert(WEFT_ENDS_WITH(weft_component, variable_prefixes), "check the new field");
    // Every component needs a `query`, through which the subject gets its priority.
    const bool has_query = descriptor_.query != nullptr;
    if (!has_query) {
      descriptor_.query = [](const weft_host*, int*) -> weft_status { return WEFT_OK; };
    }
    const auto query = [this, is_subject](auto real, const weft_host* services, int* priority) {
      meet_core(services);
      const weft_status status = real(services_for(page, descriptor_.first_tag), priority);
      *priority = is_subject ? first_priority : *priority;
      return status;
    };
    relay(descriptor_.query, "component.query", {ok | declined}, query).offered = has_query;
    relay(descriptor_.open, "component.open", {ok | declined, "component.query"},
          [this](auto real, const weft_host* /*services*/) {
            const weft_status status = real(services_for(page, descriptor_.first_tag));
            is_open = status == WEFT_OK;
            return status;
          });
    relay(descriptor_.close, "component.close", {.after = "component.open"});
  }

  template <class Table>
  const void* relayed(Wiring& relay, Table& table) {
    table = full_copy<Table>(descriptor_.table);
    relay_table(relay, table);
    return &table;
  }

  weft_component descriptor_;
  struct {
    weft_btl btl;
    weft_coll coll;
    weft_dpm dpm;
    weft_dt dt;
    weft_io io;
    weft_osc osc;
  } table_{};
};

class Relay {
 public:
  explicit Relay(Ledger& ledger) : ledger_(ledger) {}

  const weft_component* describe() {
    const weft_component* given = real_describe();
    if (given == nullptr || given->size < offsetof(weft_component, borrowed_aliases) ||
        given->framework == nullptr || given->name == nullptr || given->table == nullptr) {
      return given;
    }
    for (Page& page : ledger_.pages) {
      if (page.framework.view() == given->framework && page.name.view() == given->name) {
        return components.emplace_back(given, page, is_subject(page)).descriptor();
      }
    }
    return given;
  }

  bool is_subject(const Page& page) const {
    return &page - ledger_.pages.data() == ledger_.subject;
  }

  /// That of the file being loaded. The library loads one at a time.
  decltype(&weft_describe_component) real_describe = nullptr;
  std::deque<RelayedComponent> components;

 private:
  Ledger& ledger_;
};

/// Null in the process that starts the jobs. Never destroyed, as exit handlers call components.
constinit Relay* the_relay = nullptr;

void* look_up(lt_dlhandle library, const char* name) {
  static const auto real = reinterpret_cast<decltype(&lt_dlsym)>(dlsym(RTLD_NEXT, "lt_dlsym"));
  void* symbol = real(library, name);
  if (the_relay == nullptr || symbol == nullptr ||
      std::string_view(name) != "weft_describe_component") {
    return symbol;
  }
  the_relay->real_describe = reinterpret_cast<decltype(&weft_describe_component)>(symbol);
  return reinterpret_cast<void*>(+[] { return the_relay->describe(); });
}

}  // namespace

void start_relay(Ledger& ledger) {
  the_relay = new Relay(ledger);
  record_blame_in(ledger);
}

const weft_component* subject_component() {
  for (const RelayedComponent& component : the_relay->components) {
    if (the_relay->is_subject(component.page)) {
      return component.descriptor();
    }
  }
  return nullptr;
}

std::vector<const weft_component*> open_components() {
  std::vector<const weft_component*> open;
  for (const RelayedComponent& component : the_relay->components) {
    if (component.is_open) {
      open.push_back(component.descriptor());
    }
  }
  return open;
}

const void* table_in_core(const void* own) {
  const auto found = std::ranges::find(the_relay->components, own, &RelayedComponent::own_table);
  return found != the_relay->components.end() ? found->descriptor()->table : own;
}

}  // namespace weft::selftest

extern "C" [[gnu::visibility("default")]] void* lt_dlsym(lt_dlhandle handle, const char* name) {
  return weft::selftest::look_up(handle, name);
}
