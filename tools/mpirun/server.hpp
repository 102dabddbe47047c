// The embedded PMIx server, through which ranks find each other, abort and spawn.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "command/command.hpp"
#include "machine/mailbox.hpp"
#include "machine/process.hpp"
#include "runtime/launcher/fates.hpp"

namespace weft::mpirun {

struct Client {
  std::string name_space;
  int rank = 0;

  auto operator<=>(const Client&) const = default;  // NOLINT(modernize-use-nullptr)
};

/// One of the two is called, once.
struct SpawnAnswer {
  std::function<void(const std::string& name_space)> started;
  std::function<void(const std::string& problem)> refused;
};

/// What ranks tell the server. The calls arrive through a mailbox, where each is put before its
/// rank can go on, so they precede that rank's exit.
class Listener {
 public:
  virtual ~Listener() = default;
  virtual void on_connected(const Client& client) = 0;
  virtual void on_finalized(const Client& client) = 0;
  virtual void on_abort(const Client& client, int status, const std::string& line) = 0;
  virtual void on_spawn(const std::vector<Program>& programs, const SpawnAnswer& answer) = 0;
  virtual void on_plea(const Client& client, const Plea& plea) = 0;
};

/// There is one server in a process. It keeps no files, and is never stopped: after refusing a
/// client, PMIx can deadlock on the way out.
void start_server(Listener& listener, Mailbox& mailbox);

/// To one rank, or with null to all that are connected. It does not wait.
void tell_fates(std::span<const Fate> fates, const Client* hearer);

/// A job as the server knows it.
class Namespace {
 public:
  /// `program_of_rank` gives each rank's MPI_APPNUM.
  Namespace(const std::vector<int>& program_of_rank, int universe_size);
  Namespace(const Namespace&) = delete;
  ~Namespace();

  /// It is the job's secret: any local user who knows it can connect as one of the ranks.
  const std::string& name() const { return name_; }

  /// Lets a rank connect, and returns the variables by which it finds the server.
  Environment admit(int rank) const;
  /// The other ranks no longer wait for it in MPI_Init.
  void note_death(int rank) const;

 private:
  std::string name_;
};

}  // namespace weft::mpirun
