// Most names say which ABI they mean. For the two that do not, this looks where the loader would.
#include "redirect/choice.hpp"

#include "redirect/process.hpp"
#include "system/dynamic_section.hpp"

namespace weft::redirect {
namespace {

constinit Path prefix;
const Abi* only_abi = nullptr;   ///< Null for any.
const Abi* first_abi = nullptr;  ///< That this process has asked for.
constinit Path preload;
bool preloading_falls_short = false;

/// They stand in for the loader's cache.
constexpr std::string_view system_folders =
    "/usr/local/lib:/usr/lib/" WEFT_MULTIARCH ":/usr/lib64:/usr/lib";

/// Sets `found` to the two pieces, of which the first may start with $ORIGIN.
bool is_at(Path& found, const link_map& owner, std::string_view start, std::string_view name) {
  std::string_view origin;
  for (const std::string_view token : {"$ORIGIN", "${ORIGIN}"}) {
    if (start.starts_with(token)) {
      start.remove_prefix(token.size());
      origin = folder_of(*owner.l_name != '\0' ? owner.l_name : program_file().view());
    }
  }
  return found
      .assign(
          {origin, start.empty() && origin.empty() ? "." : start, name.empty() ? "" : "/", name})
      .exists();
}

bool is_in(Path& found, const link_map& owner, std::string_view folders, std::string_view name) {
  while (!folders.empty()) {
    if (is_at(found, owner, take_item(folders), name)) {
      return true;
    }
  }
  return false;
}

const link_map& program_of(const link_map& library) {
  const link_map* program = &library;
  while (program->l_prev != nullptr) {
    program = program->l_prev;
  }
  return *program;
}

/// The loader tries these folders even before LD_LIBRARY_PATH.
bool is_in_rpath(Path& found, const link_map& user, std::string_view name) {
  const auto in_that_of = [&](const link_map& owner) {
    return is_in(found, owner, DynamicSection(owner).text(DT_RPATH), name);
  };
  return DynamicSection(user).value(DT_RUNPATH) == 0 &&
         (in_that_of(user) || in_that_of(program_of(user)));
}

/// The file that the loader would take, with links resolved, or empty. The loader would show the
/// folders that it tries, but by then a library from elsewhere would get a wrong name and $ORIGIN.
std::string_view locate(std::string_view wanted, const link_map& user) {
  static constinit Path found;
  static constinit Path resolved;
  const bool exists =
      base_name(wanted) != wanted
          ? is_at(found, user, wanted, "")
          : is_in_rpath(found, user, wanted) ||
                is_in(found, program_of(user), text_of("LD_LIBRARY_PATH"), wanted) ||
                is_in(found, user, DynamicSection(user).text(DT_RUNPATH), wanted) ||
                is_in(found, user, system_folders, wanted);
  return exists ? resolved.resolve(found.c_str()).view() : "";
}

const AbiLibrary* library_meant(std::string_view wanted, const link_map& user) {
  const std::string_view name = base_name(wanted);
  const bool is_path = name != wanted;
  if (name == common_link) {
    const Abi* settled = only_abi != nullptr || is_path ? only_abi : first_abi;
    return abi_library_named(settled != nullptr ? settled->library
                                                : base_name(locate(wanted, user)));
  }
  // It was once Open MPI's name, and bindings for Open MPI still try it.
  if (name == "libmpi.so.0" && first_abi == &open_mpi_abi) {
    return nullptr;
  }
  // mpi4py tries each family's path in turn, to learn which one an environment has.
  const AbiLibrary* library = abi_library_named(name);
  const bool is_probe = library != nullptr && is_path && only_abi == nullptr;
  return is_probe && locate(wanted, user).empty() ? nullptr : library;
}

/// A preloaded library answers to its soname alone, so under another name the real one would load.
void note_for_preloading(std::string_view wanted, const link_map& user, const Abi& abi) {
  static constinit Path found;
  // An adapter's own DT_RPATH leads to its kin.
  if (abi_library_named(base_name(user.l_name)) == nullptr && is_in_rpath(found, user, wanted)) {
    preload.assign({installation(), abi.folder, abi.library});
    preloading_falls_short = preloading_falls_short || wanted != abi.library;
  }
}

}  // namespace

bool learn_choice() {
  for (std::string_view auditors = text_of("LD_AUDIT"); !auditors.empty();) {
    std::string_view path = take_item(auditors);
    if (path.ends_with(redirect_ending)) {
      path.remove_suffix(redirect_ending.size());
      prefix.assign({folder_of(folder_of(path))});
      for (const Abi* abi : {&standard_abi, &mpich_abi, &open_mpi_abi}) {
        only_abi = base_name(path) == abi->option ? abi : only_abi;
      }
      return true;
    }
  }
  return false;
}

std::string_view installation() {
  return prefix.view();
}

bool is_chosen(const Abi& abi) {
  return only_abi == nullptr || only_abi == &abi;
}

const char* replacement_for(const char* wanted, const link_map& user) {
  static constinit Path ours;
  const AbiLibrary* library =
      base_name(wanted).starts_with("libmpi") ? library_meant(wanted, user) : nullptr;
  if (library == nullptr || !is_chosen(*library->abi)) {
    return wanted;
  }
  first_abi = first_abi != nullptr ? first_abi : library->abi;
  if (library->abi == &standard_abi) {
    // A program may have chosen another copy of Weft, which has its components beside it.
    const std::string_view theirs = locate(wanted, user);
    const bool is_weft = abi_library_named(base_name(theirs)) == library &&
                         ours.assign({folder_of(theirs), "/weft"}).exists();
    // The standard fixes no ABI for Fortran, so another's library for it has to stay.
    if (is_weft || (library->ours != standard_abi.library && !theirs.empty())) {
      return wanted;
    }
  }
  ours.assign({installation(), library->abi->folder, library->ours});
  if (!ours.exists()) {
    return wanted;
  }
  note_for_preloading(wanted, user, *library->abi);
  return ours.c_str();
}

std::string_view library_to_preload() {
  // The loader splits LD_PRELOAD at blanks.
  return preloading_falls_short || holds(preload.view(), " ") ? "" : preload.view();
}

}  // namespace weft::redirect
