// What the parts of the diagnosis share: words for messages, and comparing type signatures.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "mpi/communicator/communicator.hpp"
#include "p2p/message/request.hpp"
#include "p2p/message/signature.hpp"
#include "runtime/progress/standstill.hpp"

namespace weft {

/// Those to which the program has a handle.
std::vector<const Communicator*> programs_communicators();
/// The one of them whose messages use this context, or null. It looks at them all.
const Communicator* communicator_of(Context context);
/// "with tag 7 on MPI_COMM_WORLD".
std::string describe_envelope(Envelope envelope);
/// "a message from rank 2 with tag 7 on MPI_COMM_WORLD", or "its message to rank 2 ...".
std::string describe_transfer(const Transfer& transfer);
/// Ends the job.
[[noreturn]] void report_mistake(int error_class, const std::string& text);

Signature signature_of(const Buffer& buffer);

struct Disagreement {
  Count element;
  std::string first_type;
  std::string second_type;
};
/// The first place where two signatures differ, as far as both go.
std::optional<Disagreement> compare_signatures(const Signature& first, const Signature& second);
extern const SignatureCheck message_signatures;

void write_standstill(std::span<const LongWait* const> waits, Standstill& standstill);

}  // namespace weft
