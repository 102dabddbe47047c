// The predefined representations and the program's own, and a datatype's image in each.
#include "mpi/file/representation.hpp"

#include <climits>
#include <cstring>
#include <map>

#include "calls/file.hpp"
#include "mpi/datatype/predefined.hpp"
#include "runtime/progress/gate.hpp"
#include "support/immortal.hpp"
#include "support/text.hpp"

namespace weft {
namespace {

std::map<std::string, Representation>& representations() {
  static Immortal<std::map<std::string, Representation>> known;
  if (known->empty()) {
    (*known)["native"] = {Representation::Kind::native, "native"};
    (*known)["internal"] = {Representation::Kind::native, "internal"};
    (*known)["external32"] = {Representation::Kind::external32, "external32"};
  }
  return *known;
}

/// Builds images. Distances that a constructor counted in items grow or shrink with the items;
/// those that it was given in bytes stay.
class Imager {
 public:
  explicit Imager(const Representation& representation) : representation_(representation) {}

  Ref<Datatype> image_of(const Datatype& type, const Datatype* unit = nullptr) {
    Ref<Datatype>& image = images_[&type];
    if (!image) {
      image = type.predefined != nullptr ? bytes_for(type) : rebuild(type, unit);
    }
    return image;
  }

 private:
  static bool counts_in_items(int combiner) {
    return combiner != MPI_COMBINER_HVECTOR && combiner != MPI_COMBINER_HINDEXED &&
           combiner != MPI_COMBINER_HINDEXED_BLOCK && combiner != MPI_COMBINER_STRUCT &&
           combiner != MPI_COMBINER_RESIZED;
  }

  Ref<Datatype> bytes_for(const Datatype& type) const {
    const Count size = representation_.size_of_predefined(type);
    Ref<Datatype> image = make_ref<Datatype>();
    image->blocks.allocate(1)[0] = {0, size, &Datatype::byte()};
    image->measure();
    return image;
  }

  /// A type with no recipe is a part of an array's, and counts in that array's `unit`.
  Ref<Datatype> rebuild(const Datatype& type, const Datatype* unit) {
    const int combiner = type.recipe.combiner;
    if (combiner != MPI_COMBINER_NAMED) {
      unit = counts_in_items(combiner) ? type.recipe.types.view().front().get() : nullptr;
    }
    const auto scaled = [&](Count distance) {
      return unit == nullptr || unit->extent == 0
                 ? distance
                 : distance / unit->extent * image_of(*unit)->extent;
    };
    Ref<Datatype> image = make_ref<Datatype>();
    const auto blocks = type.blocks.view();
    const auto parts = image->recipe.types.allocate(blocks.size());
    const auto new_blocks = image->blocks.allocate(blocks.size());
    for (std::size_t index = 0; index < blocks.size(); ++index) {
      parts[index] = image_of(Datatype::of(*blocks[index].type), unit);
      new_blocks[index] = {scaled(blocks[index].displacement), blocks[index].length,
                           parts[index].get()};
    }
    weft_dt_loop* new_loop = image->loops.allocate(type.loops.view().size()).data();
    for (const weft_dt_loop& loop : type.loops.view()) {
      *new_loop++ = {loop.count, scaled(loop.stride)};
    }
    image->measure();
    const bool sets_bounds = combiner == MPI_COMBINER_RESIZED ||
                             combiner == MPI_COMBINER_SUBARRAY ||
                             (combiner == MPI_COMBINER_NAMED && type.has_explicit_bounds());
    if (sets_bounds) {
      image->set_bounds(scaled(type.lower_bound()), scaled(type.extent));
    }
    return image;
  }

  const Representation& representation_;
  std::map<const Datatype*, Ref<Datatype>> images_;
};

template <class Size>
Representation::Conversion conversion_by(int (*function)(void*, MPI_Datatype, Size, void*,
                                                         MPI_Offset, void*),
                                         void* state) {
  if (function == nullptr) {
    return {};
  }
  return [=](void* memory, MPI_Datatype type, Count count, void* file, Count first) {
    if (static_cast<Size>(count) != count) {
      fail(MPI_ERR_CONVERSION, "{} elements at once need MPI_Register_datarep_c", count);
    }
    return function(memory, type, count, file, first, state);
  };
}

template <class Function>
void register_representation(const char* name, Function* read, Function* write,
                             MPI_Datarep_extent_function* extent, void* state) {
  if (*name == '\0' || std::strlen(name) >= MPI_MAX_DATAREP_STRING) {
    fail(MPI_ERR_ARG, "a representation's name has 1 to {} characters", MPI_MAX_DATAREP_STRING - 1);
  }
  if (extent == nullptr) {
    fail(MPI_ERR_ARG, "argument 'dtype_file_extent_fn' is a null pointer");
  }
  const Representation added{Representation::Kind::users, name,   conversion_by(read, state),
                             conversion_by(write, state), extent, state};
  if (!representations().emplace(name, added).second) {
    fail(MPI_ERR_DUP_DATAREP, "the representation '{}' exists already", name);
  }
}

}  // namespace

const Representation& Representation::named(const std::string& name) {
  // Programs written for ROMIO spell the standard's names in capitals too.
  auto found = representations().find(name);
  if (found == representations().end()) {
    found = representations().find(lower_case(name));
  }
  if (found == representations().end()) {
    fail(MPI_ERR_UNSUPPORTED_DATAREP,
         "the representation '{}' is not native, internal, external32, or one from "
         "MPI_Register_datarep",
         name);
  }
  return found->second;
}

Ref<Datatype> Representation::image_of(Datatype& type) const {
  const Ref<Datatype> held(&type);
  Ref<Datatype> image = is_native() ? held : Imager(*this).image_of(type);
  image->commit();
  return image;
}

Count Representation::size_of_predefined(const Datatype& type) const {
  MPI_Aint size = type.external_size();
  const auto ask_program = [&] {
    const Outside outside(Pause::users_function);
    return extent(type.predefined->handle, &size, state);
  };
  if (kind == Kind::users && (ask_program() != MPI_SUCCESS || size < 0)) {
    fail(MPI_ERR_CONVERSION, "the extent function of '{}' failed for {}", name, type.label());
  }
  return size;
}

void calls::register_datarep(const char* datarep, MPI_Datarep_conversion_function* read,
                             MPI_Datarep_conversion_function* write,
                             MPI_Datarep_extent_function* extent, void* state) {
  register_representation(datarep, read, write, extent, state);
}

void calls::register_datarep(const char* datarep, MPI_Datarep_conversion_function_c* read,
                             MPI_Datarep_conversion_function_c* write,
                             MPI_Datarep_extent_function* extent, void* state) {
  register_representation(datarep, read, write, extent, state);
}

}  // namespace weft
