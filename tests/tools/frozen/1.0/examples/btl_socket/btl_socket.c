/* A whole transport for Weft, with only the five entries that a btl must have.
 *
 * Each process binds one Unix datagram socket, on which all its frames arrive, and connects another
 * to each peer that it sends to. Such datagrams are reliable and stay in order, so a frame is one
 * datagram. The core does the rest: matching, long messages, collectives, windows and spawning. */
#define _GNU_SOURCE
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>
#include <weft/btl.h>
#include <weft/component.h>

enum { largest_payload = 32 << 10, frames_per_turn = 64 };

/* What comes before the payload. Its size keeps the payload aligned to 8 bytes. */
typedef struct Prefix {
  weft_process_name sender;
  weft_frame_header header;
  uint64_t kind;
} Prefix;

/* A socket for each peer has a send buffer of its own, so one slow peer holds up no other. */
struct weft_endpoint {
  int socket;
  weft_peer* peer;
};

/* The core lets one thread at a time into a component, so none of this needs a lock. */
static const weft_host* host;
static weft_process_name own_name;
static size_t eager_limit;
static int inbox = -1;
static struct sockaddr_un own_address;
static socklen_t own_address_size;
static struct {
  Prefix prefix;
  unsigned char payload[largest_payload];
} arrival;

/* An entry that fails first tells the core why. */
static weft_status fail(weft_status status, const char* doing) {
  char reason[200];
  snprintf(reason, sizeof reason, "btl socket cannot %s: %s", doing, strerror(errno));
  return host->report->fail(status, reason);
}

static int new_socket(void) {
  return socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
}

static weft_status open_component(const weft_host* services) {
  host = services;
  own_name = host->peers->job()->self;
  eager_limit = (size_t)host->parameters->integer("btl_socket_eager_limit");

  /* Given no name, the kernel picks an abstract one, which is no file and cannot be left behind. */
  const int on = 1;
  own_address.sun_family = AF_UNIX;
  own_address_size = sizeof own_address;
  inbox = new_socket();
  if (inbox < 0 || setsockopt(inbox, SOL_SOCKET, SO_PASSCRED, &on, sizeof on) != 0 ||
      bind(inbox, (struct sockaddr*)&own_address, sizeof(sa_family_t)) != 0 ||
      getsockname(inbox, (struct sockaddr*)&own_address, &own_address_size) != 0) {
    const weft_status status = fail(WEFT_ERR_OTHER, "open its socket");
    close(inbox);
    return status;
  }
  return WEFT_OK;
}

static void close_component(void) {
  close(inbox);
}

/* The core carries these bytes to our peers, and gives them to their `connect_to`. */
static weft_run address(void) {
  return (weft_run){&own_address, own_address_size};
}

static weft_status connect_to(weft_peer* peer, weft_run where, weft_connection* connection) {
  struct sockaddr_un target = {0};
  memcpy(&target, where.base, where.size < sizeof target ? where.size : sizeof target);
  weft_endpoint* endpoint = malloc(sizeof *endpoint);
  if (endpoint == NULL) {
    return fail(WEFT_ERR_NO_MEM, "make an endpoint");
  }
  *endpoint = (weft_endpoint){new_socket(), peer};
  if (endpoint->socket < 0 ||
      connect(endpoint->socket, (struct sockaddr*)&target, (socklen_t)where.size) != 0) {
    const weft_status status =
        fail(errno == ECONNREFUSED ? WEFT_ERR_PROC_ABORTED : WEFT_ERR_OTHER, "reach a peer");
    close(endpoint->socket);
    free(endpoint);
    return status;
  }
  *connection = (weft_connection){.endpoint = endpoint,
                                  .max_payload = largest_payload,
                                  .eager_limit = eager_limit,
                                  .fragment_size = largest_payload};
  return WEFT_OK;
}

/* Datagrams that were sent still arrive. */
static void disconnect(weft_endpoint* endpoint) {
  close(endpoint->socket);
  free(endpoint);
}

/* It never waits. After WEFT_RETRY the core keeps the frame, and asks again. */
static weft_status send_frame(weft_endpoint* endpoint, uint32_t kind, weft_frame_header header,
                              const void* payload, size_t size) {
  Prefix prefix = {own_name, header, kind};
  struct iovec parts[] = {{&prefix, sizeof prefix}, {(void*)payload, size}};
  const struct msghdr message = {.msg_iov = parts, .msg_iovlen = 2};
  if (sendmsg(endpoint->socket, &message, MSG_NOSIGNAL) >= 0) {
    return WEFT_OK;
  }
  if (errno == ECONNREFUSED) {
    host->transport->peer_failed(endpoint->peer, "its socket has closed");
  }
  return errno == EAGAIN || errno == EINTR || errno == ENOBUFS ? WEFT_RETRY
                                                               : fail(WEFT_ERR_OTHER, "send");
}

/* Any user of the machine can write to an abstract socket. The kernel says who did. */
static int is_from_own_user(struct msghdr* message) {
  const struct cmsghdr* note = CMSG_FIRSTHDR(message);
  struct ucred sender;
  if (note == NULL || note->cmsg_type != SCM_CREDENTIALS) {
    return 0;
  }
  memcpy(&sender, CMSG_DATA(note), sizeof sender);
  return sender.uid == getuid();
}

/* A bound on the frames of one turn lets the other transports have theirs. */
static int progress(void) {
  int frames = 0;
  for (; frames < frames_per_turn; ++frames) {
    union {
      struct cmsghdr aligned;
      char bytes[CMSG_SPACE(sizeof(struct ucred))];
    } notes;
    struct iovec whole = {&arrival, sizeof arrival};
    struct msghdr message = {
        .msg_iov = &whole, .msg_iovlen = 1, .msg_control = &notes, .msg_controllen = sizeof notes};
    const ssize_t size = recvmsg(inbox, &message, 0);
    if (size < 0) {
      break;
    }
    if ((size_t)size >= sizeof(Prefix) && is_from_own_user(&message)) {
      weft_peer* sender = host->peers->find(arrival.prefix.sender);
      host->transport->deliver(sender, (uint32_t)arrival.prefix.kind, arrival.prefix.header,
                               arrival.payload, (size_t)size - sizeof(Prefix));
      host->peers->release(sender);
    }
  }
  return frames;
}

static const weft_btl table = {.size = sizeof(weft_btl),
                               .reach = WEFT_BTL_NODE,
                               .address = address,
                               .connect = connect_to,
                               .disconnect = disconnect,
                               .send = send_frame,
                               .progress = progress};

static const weft_parameter parameters[] = {
    {.name = "eager_limit",
     .type = WEFT_PARAMETER_INTEGER,
     .level = 4,
     .default_value = "16k",
     .help = "The longest message that does not wait for its receive.",
     .maximum = largest_payload}};

/* Its priority is below that of btl shm, so it serves only when asked for. */
static const weft_component component = {.size = sizeof(weft_component),
                                         .base_version = WEFT_BASE_VERSION,
                                         .framework_version = WEFT_BTL_VERSION,
                                         .version = {1, 0, 0},
                                         .framework = "btl",
                                         .name = "socket",
                                         .summary = "An example: Unix datagram sockets",
                                         .priority = 5,
                                         .parameters = parameters,
                                         .parameter_count = sizeof parameters / sizeof *parameters,
                                         .table = &table,
                                         .open = open_component,
                                         .close = close_component};

const weft_component* weft_describe_component(void) {
  return &component;
}
