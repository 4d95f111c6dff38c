/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Arming CQs, and threads that sleep for an event that will not come. */
#ifndef CHECKER_WAKEUP_H
#define CHECKER_WAKEUP_H

#include "interceptors.h"
#include "queue.h"

void wakeups_wrap(struct provider_ops *ops);
void wakeup_on_poll(struct cq_state *state);
/* The interceptors' hooks. */
bool wakeup_on_sleep(const struct sleep *sleep);
void wakeup_on_wake(bool timed_out);

/* Under the checker's lock. */
void wakeup_note_fd(int fd);
void wakeup_forget(struct cq_state *state);

#endif
