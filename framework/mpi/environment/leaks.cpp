// Counting the live handles of each kind.
#include "mpi/environment/leaks.hpp"

#include "mca/report.hpp"
#include "mpi/base/requests.hpp"
#include "mpi/diagnosis/words.hpp"
#include "mpi/file/file.hpp"
#include "mpi/operation/operation.hpp"
#include "mpi/window/window.hpp"
#include "support/text.hpp"

namespace weft {

void check_leaks() {
  Names leaked;
  const auto count = [&](std::size_t number, const char* kind, const std::string& example = "") {
    if (number > 0) {
      leaked.push_back(fmt::format("{} {}{}{}", number, kind, number == 1 ? "" : "s",
                                   example.empty() ? "" : " (" + example + ")"));
    }
  };
  const std::vector<MPI_Request> requests = request_handles.live();
  const std::optional<Transfer> transfer =
      requests.empty() ? std::nullopt : request_from(requests.front()).transfer();
  count(requests.size(), "request", transfer ? "one for " + describe_transfer(*transfer) : "");

  std::vector<MPI_Comm> communicators = communicator_handles.live();
  std::erase_if(communicators,
                [](MPI_Comm each) { return Communicator::from(each).name == "MPI_COMM_PARENT"; });
  count(communicators.size(), "communicator");
  std::vector<MPI_Datatype> types = datatype_handles.live();
  std::erase_if(types,
                [](MPI_Datatype each) { return Datatype::from(each).predefined != nullptr; });
  count(types.size(), "datatype");
  count(group_handles.live().size(), "group");
  count(operation_handles.live().size(), "operation");
  count(info_handles.live().size(), "info object");
  count(file_handles.live().size(), "file");
  count(window_handles.live().size(), "window");
  if (!leaked.empty()) {
    warn("mpi_check: leaked at MPI_Finalize: " + joined(leaked));
  }
}

}  // namespace weft
