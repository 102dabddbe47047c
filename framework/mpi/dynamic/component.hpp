// The core's side of the dpm framework.
#pragma once

#include <weft/dpm.h>
#include <weft/services/dynamic.h>

#include <functional>
#include <vector>

#include "mca/answers.hpp"
#include "mpi/communicator/communicator.hpp"
#include "mpi/communicator/meeting.hpp"

namespace weft {

/// Opens the component on first use. Throws if there is none.
const weft_dpm& dpm_component();
void forget_dpm_component();

/// The entries refer to `info`, which may be null.
std::vector<weft_dpm_hint> hints_of(const Info* info);

/// Collective, before an entry that joins groups. Only `root` runs `check_arguments`; if that
/// throws, so does every rank. Every rank gets the parcel that it returns.
Parcel check_at_root(Communicator& communicator, int root,
                     const std::function<Parcel()>& check_arguments);

/// Takes over the intercommunicator that `entry` has made.
MPI_Comm publish_joined(weft_communicator* joined, const void* entry);

/// Calls an entry of the dpm that makes an intercommunicator, and returns the program's handle.
template <class Function, class... Arguments>
MPI_Comm join_by(Function* entry, Arguments... arguments) {
  weft_communicator* joined = nullptr;
  call_entry(entry, arguments..., &joined);
  return publish_joined(joined, address_of(entry));
}

extern const weft_dynamic_services dynamic_services;

}  // namespace weft
