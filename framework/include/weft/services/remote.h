/* Direct access to a peer's memory, through whichever btl serves that peer. A btl may lack it, or
 * refuse at any time: every caller must be ready for WEFT_DECLINED, which comes with no reason. */
#ifndef WEFT_SERVICES_REMOTE_H
#define WEFT_SERVICES_REMOTE_H

#include <weft/btl.h>

/* Memory of ours that is open to peers. */
typedef struct weft_exposure weft_exposure;
/* A peer's exposure, ready for use here. */
typedef struct weft_access weft_access;

typedef struct weft_remote_services {
  size_t size;
  /* Opens memory on every btl that can. `key` is for peers, and lives until `conceal`, as the
   * memory must. */
  weft_status (*expose)(weft_run memory, weft_exposure** exposure, weft_run* key);
  void (*conceal)(weft_exposure* exposure);
  weft_status (*attach)(weft_peer* peer, weft_run key, weft_access** access);
  void (*detach)(weft_access* access);
  /* As the btl's entries of these names. `address` is the peer's own virtual address. */
  weft_status (*put)(weft_access* access, uint64_t address, weft_run local,
                     weft_completion* completion);
  weft_status (*get)(weft_access* access, uint64_t address, weft_run local,
                     weft_completion* completion);
  weft_status (*atomic)(weft_access* access, uint64_t address, const weft_atomic* atomic,
                        weft_completion* completion);
  /* As `attach`, but always through the first of the owner's btls that has atomics, even if its
   * messages go another way or it is this process. So all that attach thus are atomic together. */
  weft_status (*attach_atomics)(weft_peer* peer, weft_run key, weft_access** access);
} weft_remote_services;

#endif
