/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * A program that posts small requests in quick succession, and asks for no
 * completions or leaves them lying, is not waiting for the next one. Its
 * doorbells gather, so that the requests cross the stack once and draw one ACK.
 */
#ifndef RL_TRANSPORT_MODERATION_H
#define RL_TRANSPORT_MODERATION_H

#include "transport/qp.h"

bool rl_moderation_holds(struct rl_qp *qp);
void rl_moderation_note(struct rl_qp *qp);

#endif /* RL_TRANSPORT_MODERATION_H */
