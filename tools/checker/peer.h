/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * What the two ends of a connection know of each other, if one command checks both. Holding a
 * send would give its receive time to be posted, so the sender has to know whether it has been.
 * All of this is under the checker's lock.
 */
#ifndef CHECKER_PEER_H
#define CHECKER_PEER_H

#include "request.h"

/* Some held request may have found_no_receive. This can be read without the lock. */
extern bool holds_early_messages;

uint64_t peer_key(const union ibv_gid *gid, uint32_t qpn);
/* Tells the other end of the QP's keys, retries and receives. */
void peer_publish(const struct qp_state *state);
/* The same for a UD QP, and one of its port's GIDs. */
void peer_publish_datagrams(const struct qp_state *state, const union ibv_gid *gid);
void peer_reset(struct qp_state *state);
/* The QP's own entry, and that of its other end. Each may be NULL. */
struct check_peer *peer_self(const struct qp_state *state);
struct check_peer *peer_other(const struct qp_state *state);

/* These two find the QP to which a datagram goes. */
void peer_note_address(const struct ibv_context *ibctx, uint32_t number, const union ibv_gid *gid);
void peer_address(struct request *datagram, uint32_t qpn);

void peer_count_receive(struct queue *queue);
bool peer_has_sent_enough(const struct qp_state *state);
void peer_tell_posted(struct qp_state *state);
void peer_before_ready(uint64_t key, uint64_t other_key, struct site *site);
bool peer_count_message(struct request *request);
void peer_tell_started(const struct queue *queue);
void peer_await_send(struct qp_state *state, struct site *site);

#endif
