/* kills SEED shrink|replace: takes steps whose results do not depend on who takes them, while up to
 * three processes are killed. After a death the others shrink, may spawn replacements, and take the
 * step again. Each process appends what kills.py checks to the file "fates". */
#include "kills.h"

#include <fcntl.h>

enum { steps = 6, items = 48, most_victims = 3, most_ids = 256 };

typedef enum Phase {
  working,
  revoking,
  shrinking,
  agreeing,
  spawning,
  merging,
  starting,
  ending
} Phase;
static const char* const phase_names[] = {"working",  "revoking", "shrinking", "agreeing",
                                          "spawning", "merging",  "starting",  "ending"};

typedef struct Victim {
  Phase phase;
  int count; /* Of the turn if it is working, and otherwise of the round of recovery. */
  int place; /* Its rank then, modulo the size. */
  long microseconds;
} Victim;

/* The same in every member. A replacement gets it as an argument. */
static struct {
  uint64_t answer;
  uint64_t decisions; /* A digest of all that has been agreed. */
  int step;
  int turn;
  int round;
  int full_size;
  int next_id;
  int size;
  int ids[most_ranks]; /* By rank in `members`. The first processes have their first ranks. */
} shared;

static char** arguments;
static uint64_t seed;
static int replaces;
static Victim victims[most_victims];
static int victim_count;
static MPI_Comm members = MPI_COMM_NULL;
static int own_id;
static int is_doomed;
static long learned[most_ids];
static int fates;

static uint64_t mix(uint64_t one, uint64_t other) {
  const uint64_t product = (one ^ other) * 0x9e3779b97f4a7c15U + 1;
  return product ^ product >> 29U;
}

static long now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000000 + time.tv_nsec / 1000;
}

/* The first dies at work, so that there is a recovery for the others to die in. */
static void choose_victims(void) {
  uint64_t random = mix(seed, 1);
  victim_count = 1 + (int)draw(&random, most_victims);
  for (int index = 0; index < victim_count; ++index) {
    Victim* victim = &victims[index];
    do {
      victim->phase = index == 0 ? working : (Phase)draw(&random, ending + 1);
    } while (!replaces && victim->phase >= spawning && victim->phase != ending);
    victim->count = 1 + (int)draw(&random, victim->phase == working ? steps : index);
    /* The coordinator, the newest replacement, or anybody. */
    const long kind = draw(&random, 4);
    victim->place = kind < 2 ? (int)-kind : (int)draw(&random, 1000);
    const int is_slow = victim->phase == spawning || victim->phase == starting;
    victim->microseconds =
        draw(&random, is_slow ? 1000L << draw(&random, 7) : 8L << draw(&random, 10));
  }
}

/* A process that dies may have had a decision that no survivor gets, and so another's rank. */
static int claim(const Victim* victim) {
  char written[4096] = "";
  char line[32];
  snprintf(line, sizeof line, "claimed %d\n", (int)(victim - victims));
  EXPECT(pread(fates, written, sizeof written - 1, 0) >= 0);
  return strstr(written, line) == NULL && dprintf(fates, "%s", line) > 0;
}

static void enter_as(Phase phase, int rank, int size) {
  for (const Victim* victim = victims; victim < victims + victim_count && !is_doomed; ++victim) {
    if (victim->phase == phase && (victim->place + size) % size == rank &&
        (phase == ending || victim->count == (phase == working ? shared.turn : shared.round)) &&
        claim(victim)) {
      is_doomed = 1;
      dprintf(fates, "doomed %d %s %ld\n", own_id, phase_names[phase],
              now() + victim->microseconds);
      die_after(victim->microseconds);
    }
  }
}

static void enter(Phase phase) {
  enter_as(phase, rank_in(members), shared.size);
}

static void await_doom(void) {
  while (is_doomed) {
    pause();
  }
}

/* Gives the ids of a group that lies within `members`. */
static int ids_of(MPI_Group group, int* ids) {
  MPI_Group all = MPI_GROUP_NULL;
  MPI_Comm_group(members, &all);
  int count = 0;
  MPI_Group_size(group, &count);
  for (int index = 0; index < count; ++index) {
    int rank = 0;
    MPI_Group_translate_ranks(group, 1, &index, all, &rank);
    ids[index] = shared.ids[rank];
  }
  MPI_Group_free(&all);
  MPI_Group_free(&group);
  return count;
}

static void note_deaths(void) {
  MPI_Group failed = MPI_GROUP_NULL;
  EXPECT(MPIX_Comm_get_failed(members, &failed) == MPI_SUCCESS);
  int ids[most_ranks];
  for (int left = ids_of(failed, ids); left > 0; --left) {
    long* time = &learned[ids[left - 1]];
    *time = *time != 0 ? *time : now();
  }
}

static int has_worked(int code) {
  if (code != MPI_SUCCESS) {
    if (!is_allowed(code)) {
      print_error(code);
    }
    EXPECT(is_allowed(code));
    note_deaths();
  }
  return code == MPI_SUCCESS;
}

/* Each rank clears a bit of its own, so the flag shows whose votes have counted. */
static int all_agree(int is_well) {
  const int own_bit = 2 << rank_in(members);
  int flag = (((2 << shared.size) - 2) & ~own_bit) | is_well;
  MPI_Request request = MPI_REQUEST_NULL;
  int code = MPI_SUCCESS;
  if (shared.turn % 3 == 0) {
    EXPECT(MPIX_Comm_iagree(members, &flag, &request) == MPI_SUCCESS);
    code = MPI_Wait(&request, MPI_STATUS_IGNORE);
  } else {
    code = MPIX_Comm_agree(members, &flag);
  }
  EXPECT(code == MPI_SUCCESS ? flag <= is_well
                             : class_of(code) == MPIX_ERR_PROC_FAILED && (flag & own_bit) == 0);
  shared.decisions = mix(shared.decisions, 2 * (uint64_t)flag + has_worked(code));
  return code == MPI_SUCCESS && flag == 1;
}

static void release(MPI_Comm* comm) {
  if (*comm != MPI_COMM_NULL) {
    EXPECT(MPI_Comm_free(comm) == MPI_SUCCESS);
  }
}

/* The same processes again, by some constructor; or null, if a death has been in the way. */
static MPI_Comm construct(long kind) {
  const int rank = rank_in(members);
  const int half = shared.size / 2;
  MPI_Comm made = MPI_COMM_NULL;
  int is_well = 0;
  if (kind == 0 || half == 0) {
    is_well = has_worked(MPI_Comm_dup(members, &made));
  } else if (kind == 1) {
    is_well = has_worked(MPI_Comm_split(members, 0, -rank, &made));
  } else {
    MPI_Comm side = MPI_COMM_NULL;
    MPI_Comm both = MPI_COMM_NULL;
    is_well = all_agree(has_worked(MPI_Comm_split(members, rank < half, rank, &side))) &&
              all_agree(has_worked(
                  MPI_Intercomm_create(side, 0, members, rank < half ? half : 0, tag, &both))) &&
              has_worked(MPI_Intercomm_merge(both, rank < half, &made));
    release(&side);
    release(&both);
  }
  if (!all_agree(is_well)) {
    release(&made);
  }
  return made;
}

static int take_step(void) {
  ++shared.turn;
  enter(working);
  uint64_t random = mix(seed, 100 + (uint64_t)shared.turn);
  const long constructor = draw(&random, 6);
  MPI_Comm comm = constructor < 3 ? construct(constructor) : members;
  int is_well = comm != MPI_COMM_NULL;
  uint64_t answer = shared.answer;
  for (int part = 0; part < 3 && is_well; ++part) {
    uint64_t own = 0;
    uint64_t expected = 0;
    for (int item = 0; item < items; ++item) {
      own += item % shared.size == rank_in(comm) ? mix(answer, item) : 0;
      expected += mix(answer, item);
    }
    uint64_t sum = 0;
    is_well = has_worked(ways[draw(&random, sizeof ways / sizeof *ways)](comm, own, &sum));
    if (is_well) {
      EXPECT(sum == expected);
      answer = mix(answer, sum);
    } else {
      MPIX_Comm_revoke(comm);
    }
  }
  if (comm != members) {
    release(&comm);
  }
  if (shared.step == steps - 1) {
    await_doom();
  }
  /* No call may write to it once it has returned. */
  memset(inbox, 0x5a, sizeof inbox);
  if (!all_agree(is_well)) {
    return 0;
  }
  shared.answer = answer;
  ++shared.step;
  return 1;
}

static void shrink(void) {
  MPI_Comm fewer = MPI_COMM_NULL;
  MPI_Request request = MPI_REQUEST_NULL;
  if (seed % 3 == 0) {
    EXPECT(MPIX_Comm_ishrink(members, &fewer, &request) == MPI_SUCCESS);
    EXPECT(MPI_Wait(&request, MPI_STATUS_IGNORE) == MPI_SUCCESS);
  } else {
    EXPECT(MPIX_Comm_shrink(members, &fewer) == MPI_SUCCESS);
  }
  note_deaths();
  MPI_Group group = MPI_GROUP_NULL;
  MPI_Comm_group(fewer, &group);
  int ids[most_ranks];
  shared.size = ids_of(group, ids);
  for (int rank = 0; rank < shared.size; ++rank) {
    shared.ids[rank] = ids[rank];
    shared.decisions = mix(shared.decisions, ids[rank]);
  }
  release(&members);
  members = fewer;
}

/* Parents and children call it. Whoever fails to merge knows of a death, so the agreement fails. */
static int merge(MPI_Comm both, int is_child) {
  enter_as(merging, rank_in(both) + (is_child ? shared.size : 0), shared.full_size);
  MPI_Comm merged = MPI_COMM_NULL;
  EXPECT(is_allowed(MPI_Intercomm_merge(both, is_child, &merged)));
  int flag = 1;
  const int is_whole = MPIX_Comm_agree(both, &flag) == MPI_SUCCESS;
  shared.decisions = mix(shared.decisions, is_whole);
  EXPECT((seed % 2 == 0 ? MPI_Comm_free(&both) : MPI_Comm_disconnect(&both)) == MPI_SUCCESS);
  if (!is_whole) {
    release(&merged);
    return 0;
  }
  EXPECT(size_of(merged) == shared.full_size);
  release(&members);
  members = merged;
  for (; shared.size < shared.full_size; ++shared.size) {
    shared.ids[shared.size] = shared.next_id - shared.full_size + shared.size;
  }
  return 1;
}

static int replace_the_dead(void) {
  shared.next_id += shared.full_size - shared.size;
  EXPECT(shared.next_id <= most_ids);
  char text[2 * sizeof shared + 1];
  for (size_t index = 0; index < sizeof shared; ++index) {
    snprintf(&text[2 * index], 3, "%02x", ((const unsigned char*)&shared)[index]);
  }
  char* passed[] = {arguments[1], arguments[2], text, NULL};
  MPI_Comm both = MPI_COMM_NULL;
  const int code =
      MPI_Comm_spawn(arguments[0], passed, shared.full_size - shared.size, MPI_INFO_NULL,
                     seed % 4 < 2 ? 0 : shared.size - 1, members, &both, MPI_ERRCODES_IGNORE);
  if (class_of(code) != MPI_ERR_SPAWN && has_worked(code)) {
    note_deaths();
    return merge(both, 0);
  }
  shared.decisions = mix(shared.decisions, shared.round);
  return 0;
}

static void recover(void) {
  int is_well = 0;
  while (!is_well) {
    ++shared.round;
    enter(revoking);
    EXPECT(MPIX_Comm_revoke(members) == MPI_SUCCESS);
    enter(shrinking);
    shrink();
    enter(agreeing);
    is_well = all_agree(1);
    if (is_well && replaces && shared.size < shared.full_size) {
      enter(spawning);
      is_well = replace_the_dead();
    }
  }
  for (int index = 0; index < longest; ++index) {
    EXPECT(inbox[index] == 0x5a5a5a5a5a5a5a5aU);
  }
}

/* Returns whether it has become a member. */
static int start_as_replacement(const char* text) {
  for (size_t index = 0; index < sizeof shared; ++index) {
    const char digits[] = {text[2 * index], text[2 * index + 1], '\0'};
    ((unsigned char*)&shared)[index] = (unsigned char)strtoul(digits, NULL, 16);
  }
  const int rank = (int)strtol(getenv("PMIX_RANK"), NULL, 10);
  own_id = shared.next_id - (shared.full_size - shared.size) + rank;
  enter_as(starting, rank, shared.full_size - shared.size);
  MPI_Init(NULL, NULL);
  MPI_Comm parents = MPI_COMM_NULL;
  MPI_Comm_get_parent(&parents);
  MPI_Comm_set_errhandler(parents, MPI_ERRORS_RETURN);
  return merge(parents, 1);
}

/* The barrier keeps the first death out of the others' MPI_Init. Over a network it may still fail,
 * as the last message of a rank that has got through it can die with that rank. */
static int start_as_original(void) {
  MPI_Init(NULL, NULL);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  MPI_Comm_dup(MPI_COMM_WORLD, &members);
  own_id = rank_in(members);
  EXPECT(own_id != 0 || ftruncate(fates, 0) == 0);
  shared.answer = seed;
  shared.size = shared.full_size = shared.next_id = size_of(members);
  EXPECT(shared.size > most_victims && shared.size <= most_ranks);
  for (int rank = 0; rank < shared.size; ++rank) {
    shared.ids[rank] = rank;
  }
  EXPECT(is_allowed(MPI_Barrier(MPI_COMM_WORLD)));
  return 1;
}

int main(int argc, char** argv) {
  arguments = argv;
  seed = strtoull(argv[1], NULL, 10);
  replaces = strcmp(argv[2], "replace") == 0;
  fates = open("fates", O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
  choose_victims();
  const int is_member = argc > 3 ? start_as_replacement(argv[3]) : start_as_original();
  if (is_member) {
    while (shared.step < steps) {
      if (!take_step()) {
        recover();
      }
    }
    enter(ending);
    if (seed % 7 < 4) {
      release(&members);
    }
  }
  EXPECT(MPI_Finalize() == MPI_SUCCESS);
  await_doom();
  for (int id = 0; id < most_ids; ++id) {
    if (learned[id] != 0) {
      dprintf(fates, "learned %d %ld\n", id, learned[id]);
    }
  }
  if (is_member) {
    dprintf(fates, "survived %d %llu %llu %d\n", own_id, (unsigned long long)shared.answer,
            (unsigned long long)shared.decisions, shared.size);
  }
  return 0;
}
