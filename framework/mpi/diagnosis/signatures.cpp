// Type signatures in brief, and holding a message's against its receive's.
#include "mpi/datatype/predefined.hpp"
#include "mpi/datatype/signature.hpp"
#include "mpi/diagnosis/diagnosis.hpp"
#include "mpi/diagnosis/receipts.hpp"
#include "mpi/diagnosis/words.hpp"

namespace weft {
namespace {

/// Items of one type merge into a stretch, so the room for stretches alone would set no bound.
constexpr int most_steps = 4096;

std::string name_of_type(Count id) {
  return Datatype::of(*predefined_type_with_id(static_cast<int>(id))).predefined->name;
}

}  // namespace

SignedBytes::SignedBytes(const Buffer& original) : signature(signature_of(original)) {
  size = extent = true_extent = dense = 1;
}

Signature signature_of(const Buffer& buffer) {
  if (const auto* packed = dynamic_cast<const SignedBytes*>(buffer.layout)) {
    return packed->signature;
  }
  Signature signature;
  std::size_t used = 0;
  int steps = 0;
  auto add = [&](const Datatype& basic, Count length) {
    const Count id = Datatype::from(basic.predefined->handle).id;
    if (used == 0 || signature.stretches[used - 1].type_id != id) {
      if (used == signature.stretches.size()) {
        return false;
      }
      signature.stretches[used++].type_id = id;
    }
    signature.stretches[used - 1].length += length;
    return ++steps < most_steps;
  };
  if (buffer.layout != nullptr) {
    visit_signature(Datatype::of(*buffer.layout), buffer.count, add);
  }
  return signature;
}

std::optional<Disagreement> compare_signatures(const Signature& first, const Signature& second) {
  const Count packed = Datatype::from(MPI_PACKED).id;
  Signature one = first;
  Signature other = second;
  auto* left = one.stretches.begin();
  auto* right = other.stretches.begin();
  for (Count element = 0; left != one.stretches.end() && right != other.stretches.end();) {
    const Count common = std::min(left->length, right->length);
    if (common == 0 || left->type_id == packed || right->type_id == packed) {
      break;
    }
    if (left->type_id != right->type_id) {
      return Disagreement{element, name_of_type(left->type_id), name_of_type(right->type_id)};
    }
    element += common;
    left += (left->length -= common) == 0 ? 1 : 0;
    right += (right->length -= common) == 0 ? 1 : 0;
  }
  return std::nullopt;
}

void check_message(const Message& message, const Buffer& buffer) {
  if (const std::optional<Disagreement> found =
          compare_signatures(*message.signature, signature_of(buffer))) {
    report_mistake(
        MPI_ERR_TYPE,
        fmt::format("{} sent {}, but {} receives {}, as element {} of the message {}",
                    message.sender().describe(), found->first_type, Peer::self().describe(),
                    found->second_type, found->element, describe_envelope(message.envelope())));
  }
  note_received(message);
}

}  // namespace weft
