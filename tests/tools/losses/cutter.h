/* How a program steers cutting_btl.c, which exports one of these as "cutter". */
#pragma once

#include <stdatomic.h>

enum { most_ranks = 16 };

typedef struct Cutter {
  /* Orders, for each peer. */
  atomic_int cut_now[most_ranks];
  atomic_int cut_at_frame[most_ranks]; /* Counts down with each frame, either way. */
  atomic_int no_room[most_ranks];
  atomic_int hold[most_ranks]; /* The next frame begins a hold. */

  /* Orders for all. */
  atomic_int tell_peers; /* The other end of a cut notices it too. */
  atomic_int offer;      /* Long messages are offered, and their fetches stay pending. */
  atomic_int release;    /* Ends the holds, and the fetches of connections that are cut. */
  atomic_int replay;     /* Delivers once more every frame so far that names a request. */

  /* What has happened. */
  atomic_int late_frames;
  atomic_int replayed_frames;
  atomic_int open_offers;
  atomic_int pending_fetches;
} Cutter;
