// MPI_Comm_spawn and MPI_Comm_spawn_multiple: the root's arguments, and the error codes.
#include <algorithm>
#include <climits>
#include <deque>
#include <weft/wire.hpp>

#include "calls/dynamic.hpp"
#include "mca/answers.hpp"
#include "mpi/base/codes.hpp"
#include "mpi/dynamic/component.hpp"

namespace weft {
namespace {

/// The root's arguments, in the component's terms.
class Commands {
 public:
  void add(const char* program, char** arguments, int ranks, MPI_Info info) {
    if (program == nullptr) {
      fail(MPI_ERR_ARG, "the command is NULL at the root");
    }
    if (ranks < 0 || ranks > INT_MAX - ranks_) {
      fail(MPI_ERR_ARG, "maxprocs is {} for '{}'", ranks, program);
    }
    Storage& stored = storage_.emplace_back();
    stored.info = Info::copy_of(Info::from_optional(info));
    stored.arguments.push_back(program);
    for (; arguments != nullptr && *arguments != nullptr; ++arguments) {
      stored.arguments.push_back(*arguments);
    }
    stored.arguments.push_back(nullptr);
    if (ranks > 0) {
      // The launcher would count only the programs that it is told of.
      if (stored.info->find("appnum") == nullptr && list_.size() + 1 != storage_.size()) {
        stored.info->set("appnum", std::to_string(storage_.size() - 1));
      }
      stored.hints = hints_of(stored.info.get());
      list_.push_back({stored.arguments.data(), ranks, stored.hints.data()});
      ranks_ += ranks;
    }
  }

  const std::vector<weft_dpm_command>& list() const { return list_; }
  int ranks() const { return ranks_; }

 private:
  struct Storage {
    Ref<Info> info;
    std::vector<const char*> arguments;
    std::vector<weft_dpm_hint> hints;
  };

  std::deque<Storage> storage_;
  std::vector<weft_dpm_command> list_;
  int ranks_ = 0;
};

void spawn_commands(Communicator& local, int root, MPI_Comm& made, int* codes,
                    const std::function<void(Commands&)>& read_arguments) {
  made = MPI_COMM_NULL;
  const weft_dpm& dpm = dpm_component();
  const Ref<Communicator> held(&local);
  Commands commands;
  const Parcel from_root = check_at_root(local, root, [&] {
    read_arguments(commands);
    if (commands.ranks() == 0) {
      fail(MPI_ERR_ARG, "no process is asked for; maxprocs must be at least 1");
    }
    return WireWriter().value(commands.ranks()).take();
  });

  // A job starts whole or not at all.
  const int code_count = codes != MPI_ERRCODES_IGNORE ? WireReader(from_root).value<int>() : 0;
  std::fill_n(codes, code_count, make_error_code(MPI_ERR_SPAWN, "the process was not started"));
  made = join_by(dpm.spawn, &local, root, commands.list().data(), commands.list().size());
  std::fill_n(codes, code_count, MPI_SUCCESS);
}

}  // namespace

void calls::comm_spawn(const char* command, char** arguments, int ranks, MPI_Info info, int root,
                       Communicator& local, MPI_Comm& made, int* codes) {
  spawn_commands(local, root, made, codes,
                 [&](Commands& commands) { commands.add(command, arguments, ranks, info); });
}

void calls::comm_spawn_multiple(int count, char** programs, char*** arguments, const int* ranks,
                                const MPI_Info* infos, int root, Communicator& local,
                                MPI_Comm& made, int* codes) {
  spawn_commands(local, root, made, codes, [&](Commands& commands) {
    if (count < 1) {
      fail(MPI_ERR_ARG, "count is {}, but must be at least 1", count);
    }
    if (programs == nullptr || ranks == nullptr || infos == nullptr) {
      fail(MPI_ERR_ARG, "the array of commands, of maxprocs or of infos is NULL at the root");
    }
    for (int index = 0; index < count; ++index) {
      commands.add(programs[index], arguments == MPI_ARGVS_NULL ? nullptr : arguments[index],
                   ranks[index], infos[index]);
    }
  });
}

}  // namespace weft
