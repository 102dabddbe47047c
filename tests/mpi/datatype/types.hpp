// Short ways for tests to make, commit and ask about datatypes.
#pragma once

#include <memory>
#include <vector>

#include "spy/spy.hpp"
#include "support/world.hpp"

namespace weft::test {

using Bytes = std::vector<unsigned char>;
using Counts = std::vector<MPI_Count>;

/// A derived type is freed with the last copy of this.
class Type {
 public:
  Type(MPI_Datatype predefined) : handle_(std::make_shared<MPI_Datatype>(predefined)) {}
  static Type owning(MPI_Datatype derived);

  operator MPI_Datatype() const { return *handle_; }
  Type committed() const;

 private:
  std::shared_ptr<MPI_Datatype> handle_;
};

/// Calls a constructor with all of its arguments but the last.
template <class Constructor, class... Arguments>
Type make(Constructor constructor, Arguments... arguments) {
  MPI_Datatype handle = MPI_DATATYPE_NULL;
  OK(constructor(arguments..., &handle));
  return Type::owning(handle);
}

Type structure(const Counts& lengths, const Counts& displacements,
               const std::vector<MPI_Datatype>& types);

/// The size, lower bound, extent, true lower bound and true extent.
Counts measures(MPI_Datatype type);

Bytes packed(const void* buffer, MPI_Count count, MPI_Datatype type);
void unpack_all(const Bytes& bytes, void* buffer, MPI_Count count, MPI_Datatype type);

/// Needs the spy on the component path.
Spy& spy();
/// Commits a type for the first time, and gives it as components see it; or null if it is dense.
const weft_datatype* commit_and_watch(const Type& type);

/// Skips a test if dt_engine_isa names an instruction set that this CPU lacks.
class WithKernels : public testing::Test {
  void SetUp() override;
};

}  // namespace weft::test
