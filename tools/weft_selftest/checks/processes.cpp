// What a dpm component promises: the groups that were meant meet, each in its order.
#include <arpa/inet.h>
#include <sys/socket.h>
#include <unistd.h>

#include <weft/descriptor.hpp>

#include "checks/catalog.hpp"
#include "checks/checks.hpp"

namespace weft::selftest {
namespace {

using Port = std::array<char, MPI_MAX_PORT_NAME>;

/// Each process gives a number, and must get `wanted` from the other group. Then the groups part.
void exchange_and_part(MPI_Comm both, long own, const Numbers& wanted, const char* way) {
  int others = 0;
  MPI_Comm_remote_size(both, &others);
  Numbers got(others);
  MPI_Allgather(&own, 1, MPI_LONG, got.data(), 1, MPI_LONG, both);
  require(got == wanted, "the other group is wrong after {}", way);
  MPI_Comm_disconnect(&both);
}

/// Rank 0 connects to rank 1 on the loopback interface. It returns this rank's end.
Descriptor connected_socket() {
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  auto* plain = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  Descriptor own(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (rank == 0) {
    MPI_Recv(&address, sizeof address, MPI_BYTE, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    require(connect(own.get(), plain, size) == 0, "the selftest cannot connect its socket");
    MPI_Send(nullptr, 0, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
    return own;
  }
  require(bind(own.get(), plain, size) == 0 && listen(own.get(), 1) == 0 &&
              getsockname(own.get(), plain, &size) == 0,
          "the selftest cannot listen on the loopback interface");
  MPI_Sendrecv(&address, sizeof address, MPI_BYTE, 0, 0, nullptr, 0, MPI_BYTE, 0, 0, MPI_COMM_WORLD,
               MPI_STATUS_IGNORE);
  return Descriptor(accept4(own.get(), nullptr, nullptr, SOCK_CLOEXEC));
}

}  // namespace

/// Rank 0 connects twice to the rest, whose root is their last rank.
void check_ports() {
  MPI_Comm group = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, rank == 0 ? 0 : 1, 0, &group);
  Port port{};
  if (rank == ranks - 1) {
    MPI_Open_port(MPI_INFO_NULL, port.data());
  }
  MPI_Bcast(port.data(), port.size(), MPI_CHAR, ranks - 1, MPI_COMM_WORLD);
  MPI_Comm both = MPI_COMM_NULL;
  for (int round = 0; round < 2; ++round) {
    rank == 0 ? MPI_Comm_connect(port.data(), MPI_INFO_NULL, 0, group, &both)
              : MPI_Comm_accept(port.data(), MPI_INFO_NULL, ranks - 2, group, &both);
    exchange_and_part(both, rank, rank == 0 ? counting(ranks - 1, 1) : Numbers{0}, "connecting");
  }
  if (rank == ranks - 1) {
    MPI_Close_port(port.data());
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    require_error(MPI_Comm_accept(port.data(), MPI_INFO_NULL, 0, MPI_COMM_SELF, &both),
                  MPI_ERR_PORT, "accepting at a port that was closed");
  }
  MPI_Comm_free(&group);
}

void check_names() {
  const std::string service = fmt::format("weft_selftest-{:x}", core().peers->job()->self.job);
  Port port{};
  if (rank == 0) {
    MPI_Open_port(MPI_INFO_NULL, port.data());
    MPI_Publish_name(service.c_str(), MPI_INFO_NULL, port.data());
  }
  MPI_Bcast(port.data(), port.size(), MPI_CHAR, 0, MPI_COMM_WORLD);
  Port found{};
  MPI_Lookup_name(service.c_str(), MPI_INFO_NULL, found.data());
  require(std::string_view(found.data()) == port.data(), "a name leads to another port");
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 0) {
    MPI_Unpublish_name(service.c_str(), MPI_INFO_NULL, port.data());
  }
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
  require_error(MPI_Lookup_name(service.c_str(), MPI_INFO_NULL, found.data()), MPI_ERR_NAME,
                "looking up a name that was withdrawn");
  if (rank == 0) {
    require_error(MPI_Unpublish_name(service.c_str(), MPI_INFO_NULL, port.data()), MPI_ERR_SERVICE,
                  "withdrawing a name twice");
    MPI_Close_port(port.data());
  }
}

/// The children run this check too, and answer with their rank and their program's number.
void check_spawn() {
  MPI_Comm both = MPI_COMM_NULL;
  MPI_Comm_get_parent(&both);
  if (both != MPI_COMM_NULL) {
    int* program = nullptr;
    int found = 0;
    int parents = 0;
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_APPNUM, &program, &found);
    MPI_Comm_remote_size(both, &parents);
    exchange_and_part(both, found != 0 ? 10 * *program + rank : -1, counting(parents, 0),
                      "being spawned");
    return;
  }
  std::vector<char*> words;
  words.reserve(command_line.size() + 1);
  for (std::string& word : command_line) {
    words.push_back(word.data());
  }
  words.push_back(nullptr);
  std::array programs{words[0], words[0]};
  std::array arguments{&words[1], &words[1]};
  const std::array counts{2, 1};
  const std::array<MPI_Info, 2> hints{MPI_INFO_NULL, MPI_INFO_NULL};
  MPI_Comm_spawn_multiple(2, programs.data(), arguments.data(), counts.data(), hints.data(),
                          ranks - 1, MPI_COMM_WORLD, &both, MPI_ERRCODES_IGNORE);
  exchange_and_part(both, rank, {0, 1, 12}, "spawning");
}

void check_join() {
  if (rank > 1) {
    return;
  }
  const Descriptor socket = connected_socket();
  MPI_Comm both = MPI_COMM_NULL;
  MPI_Comm_join(socket.get(), &both);
  exchange_and_part(both, rank, {1 - rank}, "joining");
  auto letter = static_cast<char>('a' + rank);
  require(send(socket.get(), &letter, 1, MSG_NOSIGNAL) == 1 &&
              recv(socket.get(), &letter, 1, 0) == 1 && letter == 'b' - rank,
          "the socket is not open and empty after joining");
}

}  // namespace weft::selftest
