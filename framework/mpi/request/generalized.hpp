// Generalized requests: operations that the program itself carries out.
#pragma once

#include <mpi.h>

#include "p2p/message/request.hpp"

namespace weft {

/// The callbacks run outside the gate. An error that one returns becomes the request's failure.
class GeneralizedRequest final : public Request {
 public:
  struct Callbacks {
    MPI_Grequest_query_function* query;
    MPI_Grequest_free_function* free;
    MPI_Grequest_cancel_function* cancel;
    void* state;
  };

  explicit GeneralizedRequest(Callbacks callbacks) : callbacks_(callbacks) { generalized = true; }

  void query(MPI_Status* status);
  void free();
  void cancel() override;
  std::optional<WaitRecord> record() const override {
    return WaitRecord{{}, WaitRecord::Kind::generalized};
  }

  /// Set by MPI_Request_free while active. The handle then stays, for MPI_Grequest_complete.
  bool given_up = false;

 private:
  void note(int code, const char* callback);

  Callbacks callbacks_;
};

}  // namespace weft
