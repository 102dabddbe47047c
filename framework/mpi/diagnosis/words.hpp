// What the parts of the diagnosis share: words for messages, and comparing type signatures.
#pragma once

#include <optional>
#include <string>

#include "mpi/communicator/communicator.hpp"
#include "p2p/message/request.hpp"
#include "p2p/message/signature.hpp"

namespace weft {

/// "with tag 7 on MPI_COMM_WORLD".
std::string describe_envelope(Envelope envelope);
/// "a message from rank 2 with tag 7 on MPI_COMM_WORLD", or "its message to rank 2 ...".
std::string describe_transfer(const Transfer& transfer);
/// Ends the job.
[[noreturn]] void report_mistake(int error_class, const std::string& text);

struct Disagreement {
  Count element;
  std::string first_type;
  std::string second_type;
};
/// The first place where two signatures differ, as far as both go.
std::optional<Disagreement> compare_signatures(const Signature& first, const Signature& second);

}  // namespace weft
