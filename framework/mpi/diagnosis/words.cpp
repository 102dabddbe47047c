// Words for messages.
#include "mpi/diagnosis/words.hpp"

#include "mca/report.hpp"
#include "observe/report/words.hpp"
#include "p2p/waiting/records.hpp"
#include "runtime/launcher/fatal.hpp"

namespace weft {

std::string describe_envelope(Envelope envelope) {
  return envelope_in_words(record_envelope(envelope));
}

std::string describe_transfer(const Transfer& transfer) {
  const EnvelopeRecord message = record_envelope(transfer);
  return transfer.destination != nullptr ? send_in_words(message) : receive_in_words(message);
}

void report_mistake(int error_class, const std::string& text) {
  fatal(error_class, "mpi_check: " + text);
}

}  // namespace weft
