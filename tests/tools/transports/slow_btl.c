/* The example transport with the entries of version 1.1. It ends the job if the core breaks their
 * rules. The variable SLOW_BTL, which a program may change as it runs, says what becomes of pending
 * connections: a number is the milliseconds that they take, "never" holds them, "not_self" holds
 * the one to this process, and "fail" fails them. With SLOW_BTL_TELL it says when it holds one,
 * and with "all" also when it delays one. SLOW_BTL_DEVICES is "fail" or "crash" to spoil the list
 * of devices. */
#define weft_describe_component describe_sound_component
#include "examples/btl_socket/btl_socket.c"
#undef weft_describe_component

#include <fcntl.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/uio.h>
#include <time.h>

/* NOLINTBEGIN(misc-unused-parameters): the callers fix these signatures. */
#pragma GCC diagnostic ignored "-Wunused-parameter"

enum { most_pending = 64, nap = 2000000 };

static weft_btl slow_table;
static struct {
  weft_endpoint* endpoint;
  double since;
} pending[most_pending];

static void require(int holds, const char* broken_rule) {
  if (!holds) {
    host->report->fatal(WEFT_ERR_INTERN, broken_rule);
  }
}

static int is_set(const char* variable, const char* value) {
  const char* found = getenv(variable);
  return found != NULL && strcmp(found, value) == 0;
}

static double milliseconds(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec * 1e3 + (double)time.tv_nsec / 1e6;
}

/* Or -1. NULL finds a free place. */
static int place_of(const weft_endpoint* endpoint) {
  for (int place = 0; place < most_pending; ++place) {
    if (pending[place].endpoint == endpoint) {
      return place;
    }
  }
  return -1;
}

static int is_held(const weft_peer* peer) {
  return is_set("SLOW_BTL", "never") ||
         (is_set("SLOW_BTL", "not_self") && host->peers->name(peer).rank == own_name.rank);
}

static weft_status connect_slowly(weft_peer* peer, weft_run where, weft_connection* connection) {
  const weft_status status = connect_to(peer, where, connection);
  if (status != WEFT_OK || getenv("SLOW_BTL") == NULL) {
    return status;
  }
  if (is_set("SLOW_BTL_TELL", "all") || (getenv("SLOW_BTL_TELL") != NULL && is_held(peer))) {
    puts("held");
  }
  const int place = place_of(NULL);
  pending[place].endpoint = connection->endpoint;
  pending[place].since = milliseconds();
  return WEFT_PENDING;
}

static void disconnect_at_any_time(weft_endpoint* endpoint) {
  const int place = place_of(endpoint);
  if (place >= 0) {
    pending[place].endpoint = NULL;
    puts("disconnected while pending");
  }
  disconnect(endpoint);
}

static weft_status send_if_connected(weft_endpoint* endpoint, uint32_t kind,
                                     weft_frame_header header, const void* payload, size_t size) {
  require(place_of(endpoint) < 0, "a frame for a pending endpoint");
  return send_frame(endpoint, kind, header, payload, size);
}

static int connect_and_progress(void) {
  const char* plan = getenv("SLOW_BTL");
  int events = 0;
  for (int place = 0; plan != NULL && place < most_pending; ++place) {
    weft_endpoint* endpoint = pending[place].endpoint;
    if (endpoint != NULL && !is_held(endpoint->peer) &&
        milliseconds() >= pending[place].since + strtod(plan, NULL)) {
      pending[place].endpoint = NULL;
      if (strcmp(plan, "fail") == 0) {
        host->transport->connection_failed(endpoint->peer, "no cable");
      } else {
        host->transport->connected(endpoint);
      }
      events = 1;
    }
  }
  return progress() + events;
}

/* Only a brief sleep keeps a rank from spinning on this descriptor, or from sleeping for ever. */
static int always_readable(void) {
  return eventfd(1, EFD_CLOEXEC);
}

static int arm(void) {
  host->progress->sleep_briefly(nap);
  return 1;
}

/* A registration watches its first byte, unless that is zero. Pages that are given back read so. */
typedef struct Registration {
  const volatile char* byte;
  pid_t process;
  int borrowers;
} Registration;

static weft_status register_memory(weft_run memory, int written, void** handle) {
  Registration* made = is_set("SLOW_BTL_REGISTER", "fail") ? NULL : malloc(sizeof *made);
  if (made == NULL) {
    puts("refused");
    return WEFT_DECLINED;
  }
  *made = (Registration){*(char*)memory.base != 0 ? memory.base : NULL, getpid(), 0};
  *handle = made;
  return WEFT_OK;
}

static void deregister_memory(void* handle) {
  Registration* ended = handle;
  require(ended->process == getpid(), "a child ended its parent's registration");
  require(ended->borrowers == 0, "a borrowed registration ended");
  require(ended->byte == NULL || *ended->byte != 0, "memory went before its registration");
  free(ended);
}

static const weft_registration* borrow(weft_run memory, int written) {
  const weft_registration* loan =
      host->transport->borrow_registration(&slow_table, memory, written);
  if (loan != NULL) {
    const char* start = loan->memory.base;
    require(start <= (char*)memory.base &&
                (char*)memory.base + memory.size <= start + loan->memory.size,
            "a registration does not cover its transfer");
    ++((Registration*)loan->handle)->borrowers;
  }
  return loan;
}

static void give_back(const weft_registration* loan) {
  if (loan != NULL) {
    --((Registration*)loan->handle)->borrowers;
  }
  host->transport->return_registration(loan);
}

static weft_status offer(weft_endpoint* endpoint, const weft_run* runs, size_t run_count,
                         weft_ticket* ticket, weft_offer** made) {
  ticket->size = 0;
  *made = (weft_offer*)borrow(runs[0], 0);
  return WEFT_OK;
}

static weft_status fetch(weft_endpoint* endpoint, weft_run ticket, const weft_run* runs,
                         size_t run_count, weft_completion* completion) {
  give_back(borrow(runs[0], 1));
  return WEFT_DECLINED;
}

static void withdraw(weft_endpoint* endpoint, weft_offer* made) {
  give_back((const weft_registration*)made);
}

/* A key is its owner's pid. */
static weft_status expose(weft_run memory, weft_ticket* key, weft_region** region) {
  const pid_t self = getpid();
  prctl(PR_SET_PTRACER, getppid(), 0, 0, 0);
  key->size = sizeof self;
  memcpy(key->bytes, &self, sizeof self);
  return WEFT_OK;
}

static void conceal(weft_region* region) {}

static weft_status attach(weft_endpoint* endpoint, weft_run key, weft_remote_region** region) {
  *region = malloc(key.size);
  memcpy(*region, key.base, key.size);
  return WEFT_OK;
}

static void detach(weft_remote_region* region) {
  free(region);
}

static weft_status decline_access(weft_endpoint* endpoint, weft_remote_region* region,
                                  uint64_t target, weft_run local, weft_completion* completion) {
  require(place_of(endpoint) < 0, "a put or a get for a pending endpoint");
  return WEFT_DECLINED;
}

/* A lock on the working folder makes it atomic. */
static weft_status atomic(weft_endpoint* endpoint, weft_remote_region* region, uint64_t target,
                          const weft_atomic* update, weft_completion* completion) {
  require(place_of(endpoint) < 0, "an atomic for a pending endpoint");
  const pid_t owner = *(pid_t*)region;
  uint64_t value = 0;
  const struct iovec here = {&value, update->width};
  const struct iovec there = {(void*)target, update->width}; /* NOLINT(performance-no-int-to-ptr) */
  const int lock = open(".", O_RDONLY | O_CLOEXEC);
  require(flock(lock, LOCK_EX) == 0 && process_vm_readv(owner, &here, 1, &there, 1, 0) > 0,
          "cannot read a word");
  memcpy(update->result, &value, update->width);
  if (update->operation == WEFT_ATOMIC_ADD) {
    value += update->operand;
  } else if (update->operation == WEFT_ATOMIC_SWAP || value == update->compare) {
    value = update->operand;
  }
  require(process_vm_writev(owner, &here, 1, &there, 1, 0) > 0, "cannot write a word");
  close(lock);
  return WEFT_OK;
}

static weft_status list_devices(const weft_host* services, weft_device_list* list) {
  const weft_device first = {sizeof first, "card:1", "pretend", "up", NULL};
  const weft_device second = {sizeof second, "card:2", "pretend", "down", "it has no cable"};
  puts("a vendor's library chatters");
  fflush(stdout);
  list->add(list, &first);
  if (is_set("SLOW_BTL_DEVICES", "crash")) {
    raise(SIGKILL);
  }
  if (is_set("SLOW_BTL_DEVICES", "fail")) {
    return services->report->fail(WEFT_ERR_OTHER, "the driver is too old");
  }
  list->add(list, &second);
  return WEFT_OK;
}

__attribute__((visibility("default"))) const weft_component* weft_describe_component(void) {
  static weft_component slow;
  slow_table = table;
  slow_table.connect = connect_slowly;
  slow_table.disconnect = disconnect_at_any_time;
  slow_table.send = send_if_connected;
  slow_table.progress = connect_and_progress;
  slow_table.arm = arm;
  slow_table.descriptor = always_readable;
  slow_table.offer = offer;
  slow_table.fetch = fetch;
  slow_table.withdraw = withdraw;
  slow_table.expose = expose;
  slow_table.conceal = conceal;
  slow_table.attach = attach;
  slow_table.detach = detach;
  slow_table.put = decline_access;
  slow_table.get = decline_access;
  slow_table.atomic = atomic;
  slow_table.register_memory = register_memory;
  slow_table.deregister_memory = deregister_memory;
  slow_table.list_devices = list_devices;
  slow = component;
  slow.table = &slow_table;
  return &slow;
}

/* NOLINTEND(misc-unused-parameters) */
