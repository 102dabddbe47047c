// Splitting by what the ranks share: a node, a part of one, or a process set.
#include <algorithm>
#include <array>
#include <climits>
#include <map>

#include "calls/communicator.hpp"
#include "mpi/communicator/hints.hpp"
#include "mpi/constructors/split.hpp"
#include "mpi/group/identifier.hpp"
#include "runtime/launcher/job.hpp"
#include "runtime/launcher/locality.hpp"
#include "runtime/launcher/topology.hpp"

namespace weft {
namespace {

constexpr const char* resource_type_key = "mpi_hw_resource_type";
constexpr const char* process_set_key = "mpi_pset_name";
constexpr const char* shared_memory_resource = "mpi_shared_memory";
constexpr int whole_node = 0;

/// Every rank sends the same shape, since one that passes MPI_UNDEFINED cannot know what the others
/// asked for. An unguided split gives a colour for each kind of part; the others give the first.
struct Whereabouts {
  std::array<std::int64_t, hardware_kinds> colours;
  std::int64_t key;
  /// The process's view if it asks who shares memory with it, and otherwise 0.
  std::uint64_t view = 0;
};

std::int64_t colour_of(std::uint64_t scope, std::uint64_t index) {
  return static_cast<std::int64_t>(derive_id(scope, index) >> 1U);
}

std::int64_t hardware_colour(int kind) {
  const std::optional<std::uint64_t> part = enclosing_part(kind);
  return part ? colour_of(job().node, *part) : no_colour;
}

std::int64_t resource_colour(const std::string& type) {
  const std::optional<int> kind =
      type == shared_memory_resource ? whole_node : find_hardware_kind(type);
  return kind ? hardware_colour(*kind) : no_colour;
}

std::int64_t process_set_colour(const std::string& set) {
  if (set == "mpi://WORLD") {
    return colour_of(job().self.job, 0);
  }
  return set == "mpi://SELF" ? colour_of(job().self.job, job().self.rank + 1) : no_colour;
}

Whereabouts find_whereabouts(int split_type, int key, const std::string* resource,
                             const std::string* set) {
  Whereabouts here{.colours = {}, .key = key};
  here.colours.fill(no_colour);
  switch (split_type) {
    case MPI_UNDEFINED:
      break;
    case MPI_COMM_TYPE_SHARED:
      here.colours[0] = hardware_colour(whole_node);
      here.view = job().view;
      break;
    case MPI_COMM_TYPE_HW_UNGUIDED:
      for (int kind = 0; kind < hardware_kinds; ++kind) {
        here.colours[kind] = hardware_colour(kind);
      }
      break;
    case MPI_COMM_TYPE_RESOURCE_GUIDED:
      if (set != nullptr && resource != nullptr) {
        fail(MPI_ERR_INFO, "give either '{}' or '{}', not both", resource_type_key,
             process_set_key);
      }
      if (set != nullptr) {
        here.colours[0] = process_set_colour(*set);
      }
      [[fallthrough]];
    case MPI_COMM_TYPE_HW_GUIDED:
      if (resource != nullptr) {
        here.colours[0] = resource_colour(*resource);
        here.view = *resource == shared_memory_resource ? job().view : 0;
      }
      break;
    default:
      fail(MPI_ERR_ARG, "{} is neither MPI_UNDEFINED nor one of the MPI_COMM_TYPE constants",
           split_type);
  }
  return here;
}

/// The largest kind of part that some of the ranks which take part share, but not all of them.
std::optional<int> first_dividing_kind(std::span<const Whereabouts> all, const Whereabouts& mine) {
  for (int kind = 0; kind < hardware_kinds; ++kind) {
    if (std::any_of(all.begin(), all.end(), [&](const Whereabouts& other) {
          return other.colours[whole_node] != no_colour &&
                 other.colours[kind] != mine.colours[kind];
        })) {
      return kind;
    }
  }
  return std::nullopt;
}

/// Ranks of one node that have the same view are sure to share memory.
bool views_differ_on_some_node(std::span<const Whereabouts> all) {
  std::map<std::int64_t, std::uint64_t> view_by_node;
  return std::any_of(all.begin(), all.end(), [&](const Whereabouts& each) {
    return each.view != 0 &&
           view_by_node.try_emplace(each.colours[whole_node], each.view).first->second != each.view;
  });
}

/// Those who can share memory take their colour from the one among them with the lowest name.
std::int64_t sharing_colour(Communicator& parent, std::span<const Whereabouts> all) {
  const Whereabouts& mine = all[parent.rank()];
  std::vector<weft_process_name> neighbours;
  for (int index = 0; index < static_cast<int>(all.size()); ++index) {
    if (all[index].view != 0 && all[index].colours[whole_node] == mine.colours[whole_node]) {
      neighbours.push_back(index < parent.size() ? parent.group().name(index)
                                                 : parent.peer_group().name(index - parent.size()));
    }
  }
  std::sort(neighbours.begin(), neighbours.end(), precedes);
  const auto first = std::find_if(neighbours.begin(), neighbours.end(), [](weft_process_name name) {
    return Peer::find(name)->shares_memory();
  });
  return colour_of(first->job, first->rank);
}

/// The choice of each rank of `scope`, by that kind of part. Collective.
std::vector<SplitChoice> choices_by(std::optional<int> kind, Communicator& scope,
                                    std::span<const Whereabouts> all) {
  std::vector<SplitChoice> choices;
  choices.reserve(all.size());
  for (const Whereabouts& other : all) {
    choices.push_back({kind ? other.colours[*kind] : no_colour, other.key});
  }
  if (!views_differ_on_some_node(all)) {
    return choices;
  }
  SplitChoice mine = choices[scope.rank()];
  mine.colour = all[scope.rank()].view != 0 ? sharing_colour(scope, all) : mine.colour;
  return gather_from_both_sides(scope, mine);
}

/// The ranks that compare their whereabouts, and what they need to know of the rest of the parent.
struct Scope {
  Ref<Communicator> communicator;
  bool parts_may_leave_it = false;
  bool others_take_part = false;
};

/// Collective. Only a process set reaches beyond a node, so on several nodes a reduction of three
/// numbers is all that the nodes exchange.
Scope find_scope(Communicator& parent, bool takes_part, bool names_process_set) {
  if (parent.is_inter() || parent.group().locality().nodes() == 1) {
    return {&parent};
  }
  const Locality& locality = parent.group().locality();
  const int node = locality.position_of(parent.rank()).node;
  std::array highest{names_process_set ? 1 : 0, takes_part ? node : INT_MIN,
                     takes_part ? -node : INT_MIN};
  maximise(parent, highest);
  const auto [any_set, last_node, minus_first_node] = highest;
  return {make_child(parent, derive_id(parent.next_id_after_exchange(), node),
                     parent.group().subset(locality.ranks_of(node))),
          any_set != 0, last_node > node || minus_first_node > -node};
}

}  // namespace

void calls::comm_split_type(Communicator& parent, int split_type, int key, MPI_Info info,
                            MPI_Comm& made) {
  // Another thread may change the program's object while this one waits.
  const Ref<Info> hints = Info::copy_of(Info::from_optional(info));
  const std::string* resource = hints->find(resource_type_key);
  const std::string* set = hints->find(process_set_key);
  const Whereabouts mine = find_whereabouts(split_type, key, resource, set);
  const Scope scope = find_scope(parent, mine.colours[whole_node] != no_colour,
                                 split_type == MPI_COMM_TYPE_RESOURCE_GUIDED && set != nullptr);
  Communicator& near = *scope.communicator;
  const std::vector<Whereabouts> all = gather_from_both_sides(near, mine);

  const bool unguided = split_type == MPI_COMM_TYPE_HW_UNGUIDED;
  const std::optional<int> column =
      unguided && !scope.others_take_part ? first_dividing_kind(all, mine) : whole_node;
  const std::vector<SplitChoice> choices = choices_by(column, near, all);
  const Ref<Communicator> part = scope.parts_may_leave_it
                                     ? split_communicator(parent, choices[near.rank()])
                                     : make_part(near, choices);
  if (part) {
    apply_hints(*part, hints.get());
    if (unguided) {
      record_hint(*part, resource_type_key, hardware_kind_name(*column));
      if (info != MPI_INFO_NULL) {
        Info::from(info).set(resource_type_key, hardware_kind_name(*column));
      }
    } else if (resource != nullptr && split_type != MPI_COMM_TYPE_SHARED) {
      record_hint(*part, resource_type_key, *resource);
    }
  }
  made = publish(part);
}

void calls::get_hw_resource_info(MPI_Info& made) {
  const auto info = make_ref<Info>();
  for (int kind = 0; kind < hardware_kinds; ++kind) {
    if (machine_has(kind)) {
      info->set(hardware_kind_name(kind), enclosing_part(kind) ? "true" : "false");
    }
  }
  made = publish(info);
}

}  // namespace weft
