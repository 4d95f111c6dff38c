/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Completions: noticing them in a CQ, reordering them, and giving them to the program. */
#ifndef CHECKER_COMPLETION_H
#define CHECKER_COMPLETION_H

#include "request.h"

void completions_wrap(struct provider_ops *ops);

/* Under the checker's lock. */
void request_finish(struct request *request);
/* @queue may be NULL. */
void queue_finish_all(struct queue *queue);
void queue_note_purge(const struct queue *queue, struct site *site);

#endif
