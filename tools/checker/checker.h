/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The checker: the part of "rxe-like check" that runs within the program. These are the
 * provider's only calls into it. The checker wraps a context's verbs when the context is opened.
 *
 * A send request is *held*: it is in its slot, but the device does not start it until the program
 * polls or sleeps, or a deadline passes. So it has certainly not started, whatever the program
 * has heard from its peer. Findings about send requests rest on that, and none is a guess.
 *
 * The checker has no thread and no file descriptor. The device keeps the deadlines and compares
 * memory, and the command watches for hangs. docs/developing/checker.md lists the parts.
 */
#ifndef CHECKER_CHECKER_H
#define CHECKER_CHECKER_H

#include <stdbool.h>
#include <stdint.h>

struct ibv_context;
struct ibv_qp;
struct provider_ops;
struct rxe_like_report;
struct wq;

/* Whether the process runs under "rxe-like check". */
bool checker_is_on(void);
/* If it does, puts the checker's verbs in @ops. */
void checker_attach(struct ibv_context *ibctx, struct provider_ops *ops);
/* The slot at @position of a checked receive queue is filled, and about to be published. */
void checker_receive(struct wq *wq, uint32_t position);
/* The provider refuses a call. @ibqp may be NULL. */
void checker_refused(struct ibv_qp *ibqp, int err, const struct rxe_like_report *why);
/* From now on the program may take completions unseen. */
void checker_raw_reader(struct ibv_context *ibctx);
/* Frees what a verb has destroyed, unless the checker keeps it to notice further uses. */
void checker_free(void *handle);

#endif
