/* Communicators, and the collectives that components need to set themselves up. */
#ifndef WEFT_SERVICES_COMMUNICATORS_H
#define WEFT_SERVICES_COMMUNICATORS_H

#include <weft/base.h>

/* Defined in coll.h. */
struct weft_coll_call;

typedef struct weft_communicator_services {
  size_t size;
  int (*rank)(const weft_communicator* communicator);
  int (*ranks)(const weft_communicator* communicator);
  /* The size of an intercommunicator's remote group, and 0 for an intracommunicator. */
  int (*remote_ranks)(const weft_communicator* communicator);
  /* The process that messages to `rank` go to. Valid while the communicator is. */
  weft_peer* (*peer)(const weft_communicator* communicator, int rank);

  /* Collective, on bytes, over an intracommunicator. They wait. */
  weft_status (*barrier)(weft_communicator* communicator);
  weft_status (*broadcast)(weft_communicator* communicator, weft_run data, int root);
  /* `all` has room for `mine.size` bytes from every rank. */
  weft_status (*allgather)(weft_communicator* communicator, weft_run mine, void* all);

  /* An intracommunicator over the local group of an intercommunicator, which owns it. It is made
   * with no communication. An intracommunicator answers with itself. */
  weft_status (*local_side)(weft_communicator* communicator, weft_communicator** local);

  /* Since 1.1. */

  /* An intracommunicator in two levels: its ranks on this node, and the leaders, which are the
   * first rank of each node. Both keep its order, and `*leaders` is NULL on a rank that does not
   * lead.
   *
   * It is not collective, sends nothing and never waits, so `attach` may call it. The communicator
   * owns the two, gives the same ones to every caller, and frees them after its last `detach`. They
   * are offered its hints from then on. Collectives on them belong within a blocking collective of
   * the communicator, which keeps them in one order, and which reports of waits then name.
   *
   * Each level chooses its own coll components, the caller included. That ends there, because the
   * answer is WEFT_DECLINED, with a reason and on every rank, if all ranks are on one node, if no
   * two share one, or for an intercommunicator. */
  weft_status (*levels)(weft_communicator* communicator, weft_communicator** node,
                        weft_communicator** leaders);
  /* The number of the node that `rank` runs on, which is its leader's rank among the leaders, and
   * the rank that it has on that node. As `nodes` below, it needs no call of `levels`. */
  void (*ranks_in_levels)(const weft_communicator* communicator, int rank, int* node, int* on_node);
  /* Collective. Offers any blocking call to the communicator's coll components, and waits. Its
   * arguments are not checked. `size` is `sizeof(weft_coll_call)`. */
  weft_status (*run)(weft_communicator* communicator, const struct weft_coll_call* call,
                     size_t size);

  /* Where the ranks run; for an intercommunicator, those of its local group. Nodes are numbered
   * from 0 in the order of their first ranks, and a node's ranks keep their order. All ranks get
   * the same answers. These entries send nothing and, unlike `peer`, take no memory for each rank
   * that they are asked about. After the first call each takes at most logarithmic time. */
  int (*nodes)(const weft_communicator* communicator);
  int (*ranks_on_node)(const weft_communicator* communicator, int node);
  /* The inverse of `ranks_in_levels`. With `on_node` 0 it gives the node's leader. */
  int (*rank_at)(const weft_communicator* communicator, int node, int on_node);
  /* 1 if every node holds consecutive ranks, and otherwise 0. */
  int (*nodes_are_consecutive)(const weft_communicator* communicator);

  /* As `run`, for a nonblocking call. It never waits, and answers WEFT_OK, WEFT_PENDING or an
   * error. The communicator and the call's data, types and operation must live until it ends. */
  weft_status (*start)(weft_communicator* communicator, const struct weft_coll_call* call,
                       size_t size, weft_completion* completion);

  /* WEFT_OK, or the error in which its collective calls and components' messages now end:
   * WEFT_ERR_REVOKED, or WEFT_ERR_PROC_ABORTED once such a call has needed a dead process on any
   * rank. That stays so, and every rank comes to find it. */
  weft_status (*interruption)(const weft_communicator* communicator);
  /* The rank that messages to this peer go to, or -1. */
  int (*rank_of)(const weft_communicator* communicator, const weft_peer* peer);
} weft_communicator_services;

#endif
