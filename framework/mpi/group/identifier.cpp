// Deriving an id from another, and drawing a new one.
#include "mpi/group/identifier.hpp"

#include "runtime/launcher/job.hpp"

namespace weft {
namespace {

/// A bijection in which every bit of the input affects every bit of the output (SplitMix64).
std::uint64_t scramble(std::uint64_t value) {
  value += 0x9e3779b97f4a7c15;
  value = (value ^ (value >> 30U)) * 0xbf58476d1ce4e5b9;
  value = (value ^ (value >> 27U)) * 0x94d049bb133111eb;
  return value ^ (value >> 31U);
}

constinit std::uint64_t ids_drawn = 0;

}  // namespace

Context derive_id(Context parent, std::uint64_t salt) {
  // The parent is scrambled first, so that near parents with near salts do not meet.
  return scramble(scramble(parent) + salt) & ~(contexts_per_communicator - 1);
}

Context derive_id(Context parent, std::string_view salt) {
  Context id = derive_id(parent, salt.size());
  for (const char letter : salt) {
    id = derive_id(id, static_cast<unsigned char>(letter));
  }
  return id;
}

Context derive_id(Context parent, weft_process_name salt) {
  return derive_id(derive_id(parent, salt.job), salt.rank);
}

Context draw_id() {
  return derive_id(derive_id(derive_id(0, "drawn"), job().self), ids_drawn++);
}

}  // namespace weft
